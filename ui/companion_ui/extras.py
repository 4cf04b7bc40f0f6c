"""Offering to install what some work turned out to need."""

from collections.abc import Callable
from functools import partial

from companion.api import Catalogue, Progress
from companion_ui.bridge import Bridge, Failure
from companion_ui.widgets import Banner


def offer_or_tell(banner: Banner, bridge: Bridge, failure: Failure, then: Callable[[], object] = lambda: None) -> None:
    """`then` is called once the extra is there."""

    def installed(_: object) -> None:
        banner.tell("It is installed.", failed=False)
        then()

    def install() -> None:
        banner.show_progress(Progress("Installing"))
        bridge.run(partial(Catalogue.install, failure.extra), installed, banner.tell)

    if failure.extra:
        banner.show_message(failure.text, {"Download and install it": install, "Not now": banner.hide}, failed=False)
    else:
        banner.tell(failure.text)
