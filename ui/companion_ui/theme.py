"""Colours and the style sheet, for light and dark."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QWidget

from companion_ui.prose import Prose

_USUAL_DPI = 96
"""The sizes are chosen for this. On macOS Qt counts 72, which would make every point a quarter smaller."""


@dataclass(frozen=True)
class Colours:
    page: str
    side: str
    card: str
    line: str
    text: str
    faint: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    warning_tint: str
    asking: str
    asking_tint: str


LIGHT = Colours(
    page="#fbf9f5",
    side="#f1ede4",
    card="#ffffff",
    line="#e0dacd",
    text="#2b2a27",
    faint="#6f6a60",
    accent="#27765f",
    on_accent="#ffffff",
    tint="#deeee5",
    warning="#a8402b",
    warning_tint="#faeae3",
    asking="#8a5d0b",
    asking_tint="#fbf2dc",
)
DARK = Colours(
    page="#1c1f1e",
    side="#161918",
    card="#262a29",
    line="#383e3c",
    text="#e9e7e1",
    faint="#9ba39e",
    accent="#7fd1b0",
    on_accent="#10241d",
    tint="#26403a",
    warning="#f2a08c",
    warning_tint="#3d2925",
    asking="#e5c078",
    asking_tint="#332e21",
)


def system_colours() -> Colours:
    scheme = QGuiApplication.styleHints().colorScheme()
    if scheme == Qt.ColorScheme.Unknown:
        return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT
    return DARK if scheme == Qt.ColorScheme.Dark else LIGHT


def apply(window: QWidget, colours: Colours, text_percent: int = 100) -> None:
    palette, role = QPalette(QColor(colours.card), QColor(colours.page)), QPalette.ColorRole
    roles = {
        role.Base: colours.card,
        role.Text: colours.text,
        role.WindowText: colours.text,
        role.PlaceholderText: colours.faint,
        role.Link: colours.accent,
        role.Highlight: colours.accent,
        role.HighlightedText: colours.on_accent,
    }
    for which, colour in roles.items():
        palette.setColor(which, QColor(colour))
    window.setPalette(palette)
    links = QPalette()  # text documents take this one colour from the application's palette
    links.setColor(role.Link, QColor(colours.accent))
    QGuiApplication.setPalette(links)
    sheet = Path(__file__).with_name("style.qss").read_text(encoding="utf-8")
    scale = text_percent / 100 * max(_USUAL_DPI / window.logicalDpiY(), 1)
    sheet = re.sub(r"(?<=font-size: )[\d.]+", lambda size: f"{float(size[0]) * scale:.1f}", sheet)
    window.setStyleSheet(Template(sheet).substitute(asdict(colours), folder=Path(__file__).parent.as_posix()))
    for prose in window.findChildren(Prose):  # a link keeps the colour that it was written in
        prose.show_text(prose.text)
