"""Agreements between creators. Only these bind anyone: talk does not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

Status = Literal["proposed", "accepted", "rejected", "superseded", "completed"]
_OPEN = ("proposed", "accepted")


@dataclass
class Agreement:
    """The guest is to write one part of the host's project, at one attempt. The host says whether it is released."""

    host: str
    guest: str
    charters: Mapping[str, int]
    """The version of each one's charter that it was made under."""
    project: int
    deadline: int
    """The last turn in which the part counts."""
    status: Status = "proposed"


class Agreements:
    def __init__(self, charter: Callable[[str], int], on_change: Callable[[Agreement], None]) -> None:
        self._charter, self._on_change = charter, on_change
        self.all: list[Agreement] = []

    def propose(self, host: str, guest: str, project: int, deadline: int) -> Agreement:
        """The new agreement takes the place of any that is open for that project."""
        for other in self.all:
            if other.project == project and other.status in _OPEN:
                self._set(other, "superseded")
        agreement = Agreement(host, guest, {name: self._charter(name) for name in (host, guest)}, project, deadline)
        self.all.append(agreement)
        self._on_change(agreement)
        return agreement

    def answer(self, agreement: Agreement, accepts: bool, turn: int) -> None:
        if self._stands(agreement, turn) and agreement.status == "proposed":
            self._set(agreement, "accepted" if accepts else "rejected")

    def owed_by(self, guest: str, turn: int) -> Agreement | None:
        owed = (one for one in self.all if one.guest == guest and self._stands(one, turn) and one.status == "accepted")
        return next(owed, None)

    def complete(self, agreement: Agreement, turn: int) -> bool:
        """Whether a part that is delivered under it counts. That is so only once."""
        if counts := self._stands(agreement, turn) and agreement.status == "accepted":
            self._set(agreement, "completed")
        return counts

    def _stands(self, agreement: Agreement, turn: int) -> bool:
        is_current = all(self._charter(name) == version for name, version in agreement.charters.items())
        if agreement.status in _OPEN and not (is_current and turn <= agreement.deadline):
            self._set(agreement, "superseded")
        return agreement.status in _OPEN

    def _set(self, agreement: Agreement, status: Status) -> None:
        agreement.status = status
        self._on_change(agreement)
