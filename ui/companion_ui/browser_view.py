"""The browser: the page that it is on, its skills, its past tasks, and the sites that it may reach."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from companion_ui.bridge import Bridge
from companion_ui.browser_lists import HistoryList, SitesList, SkillsList
from companion_ui.browser_page import PagePane
from companion_ui.widgets import button, column, frame, label, row


class BrowserView(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.page = PagePane(bridge)
        self.skills, self.history, self.sites = SkillsList(bridge), HistoryList(bridge), SitesList(bridge)
        self._panes, group = QStackedWidget(), QButtonGroup(self)
        panes = {"Page": self.page, "Skills": self.skills, "History": self.history, "Sites": self.sites}
        for title, pane in panes.items():
            self._panes.addWidget(pane)
            group.addButton(button(title, partial(self._panes.setCurrentWidget, pane), "tab", checkable=True))
        group.buttons()[0].setChecked(True)
        heading = row(label("Browser", "title", wrap=False), None, *group.buttons(), spacing=2)
        heading.setContentsMargins(24, 20, 24, 8)
        self.setLayout(column(frame("page", heading), self._panes, spacing=0))
        self.setFocusProxy(self.page.task)
