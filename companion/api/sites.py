"""`Sites`: what a front end needs to know about addresses before it has a browser."""

from collections.abc import Iterable

from companion.browser.policy import HOME, Policy, whole_address
from companion.browser.site.tasks import TIERS


class Sites:
    OFFLINE = HOME
    """The address of the offline site, which only the companion's own browser can reach."""

    @staticmethod
    def address(typed: str) -> str:
        """With the scheme that a person leaves out. Nothing at all is the offline site."""
        return whole_address(typed) if typed else HOME

    @staticmethod
    def check(sites: Iterable[str]) -> None:
        """Raises `InputError` for one that could not be allowed."""
        Policy(sites)

    @staticmethod
    def practice_tasks() -> dict[str, str]:
        """The tier of each of the offline site's tasks, by name."""
        return {name: tier for tier, tasks in TIERS.items() for name in tasks}
