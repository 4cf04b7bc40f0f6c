"""What needs the user's word. Permission lives here, and nothing that a page or a model says can grant it."""

from collections.abc import Callable
from dataclasses import dataclass

from companion.browser.page import Action, Page
from companion.browser.passwords import MASK
from companion.browser.policy import Policy


@dataclass(frozen=True)
class Request:
    """One exact action. An approval covers it once."""

    url: str
    """Of the page or frame that it is done on."""
    action: str
    text: str
    """All that would be typed, chosen or opened."""
    sends_to: str
    """Where the control's form goes, if it has one."""
    fields: tuple[tuple[str, str], ...]
    """What the page's fields hold, any of which the action may send."""

    def masked(self, mask: Callable[[str], str]) -> "Request":
        fields = tuple((name, mask(value)) for name, value in self.fields)
        return Request(mask(self.url), mask(self.action), mask(self.text), mask(self.sends_to), fields)

    def lines(self) -> list[str]:
        return [
            f"{self.action[0].upper()}{self.action[1:]} on {self.url}",
            *([f"Text: {self.text}"] if self.text and self.text not in self.action else []),
            *([f"The form goes to {self.sends_to}"] if self.sends_to else []),
            *(f"{name or 'Field'}: {value}" for name, value in self.fields),
        ]


Approver = Callable[[Request], bool]


def is_link(action: Action) -> bool:
    return action.verb == "click" and bool(action.control and action.control.href)


def request_for(action: Action, page: Page, instruction: str, policy: Policy) -> Request | None:
    """None if the action can send nothing to a live site, other than a trusted one.

    A page's script hears every key, so typing is sending, and any button may submit. A link is spared the question
    only by being clicked under a guard.
    """
    control = action.control
    if action.verb == "open":
        is_given = action.text in instruction or not any(map(policy.needs_approval, (page.url, action.text)))
        return None if is_given else Request(page.url, "open", action.text, "", ())
    if action.verb in ("scroll", "wait", "extract", "back", "stop"):
        return None
    url, sends_to = (control.url, control.sends_to) if control else (page.url, "")
    places = [page.url, url, sends_to, *(other.url for other in page.controls if not control)]
    if not any(policy.needs_approval(place) for place in places if place.startswith("http") or place == page.url):
        return None
    text = MASK if control and control.secret and action.verb == "type" else action.text
    fields = [
        (c.label, MASK if c.secret else c.value or "ticked")
        for c in page.controls
        if c.value or (c.on and c.role in ("checkbox", "radio"))
    ]
    fields += [(f"{name} (hidden)", value) for name, value in page.hidden]
    return Request(url, str(Action(action.verb, control, text)), text, sends_to, tuple(fields))
