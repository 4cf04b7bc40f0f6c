"""The pending reminders, and the dialog that adds or edits one by hand."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from PySide6.QtCore import QDate, QDateTime, Qt, QTime
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QComboBox, QDateEdit, QLineEdit, QTimeEdit, QWidget

from companion.api import Companion, InputError, Reminder
from companion_ui.bridge import Bridge
from companion_ui.cards import card
from companion_ui.dialogs import FormDialog, field
from companion_ui.prose import Prose
from companion_ui.widgets import button, clear, column, label, row

_PERIODS = ("day", "weekday", "week", "month", "year")


class RemindersPane(QWidget):
    def __init__(self, bridge: Bridge, change: Callable[[Callable[[Companion], object]], None]) -> None:
        super().__init__()
        self._bridge, self._change = bridge, change
        self._shown: list[Reminder] | None = None
        self._cards = column(spacing=10)
        self._add = button("Add a reminder…", partial(self._edit, None), "quiet")
        self.setLayout(column(row(label("Reminders", "heading", wrap=False), None, self._add), self._cards, spacing=4))

    def show_reminders(self, reminders: list[Reminder]) -> None:
        if reminders != self._shown:
            self._shown = reminders
            clear(self._cards)
            for widget in [self._card(one) for one in reminders] or [label("None is set.", "faint")]:
                self._cards.addWidget(widget)

    def _card(self, reminder: Reminder) -> QWidget:
        snooze = partial(self._change, lambda companion: companion.snooze(reminder.id, timedelta(hours=1)))
        cancel = partial(self._change, lambda companion: companion.cancel_reminder(reminder.id))
        actions = [button("Edit…", partial(self._edit, reminder), "quiet"), button("Cancel", cancel, "quiet")]
        if not reminder.repeats:
            actions.insert(0, button("An hour later", snooze, "quiet"))
        return card(reminder.when, actions, Prose(reminder.text or "Timer"))

    def _edit(self, reminder: Reminder | None) -> None:
        ReminderDialog(self.window(), self._bridge, reminder).ask()


class ReminderDialog(FormDialog):
    def __init__(self, parent: QWidget, bridge: Bridge, reminder: Reminder | None) -> None:
        self._reminder = reminder
        self.text = QLineEdit(reminder.text if reminder else "")
        self.date = QDateEdit()
        self.date.setCalendarPopup(True)
        self.date.setDisplayFormat("d MMM yyyy")
        for day in Qt.DayOfWeek:  # Qt's red for weekends cannot be read on the dark theme
            self.date.calendarWidget().setWeekdayTextFormat(day, QTextCharFormat())
        self.time = QTimeEdit()
        self.time.setDisplayFormat("HH:mm")
        self.time.setWrapping(True)
        self.time.setButtonSymbols(QTimeEdit.ButtonSymbols.NoButtons)
        self.repeat = QComboBox()
        self.repeat.addItem("Never", "")
        for period in _PERIODS:
            self.repeat.addItem(f"Every {period}", period)
        if reminder:
            self._fill(reminder)
        else:
            soon = QDateTime.currentDateTime().addSecs(3600)
            self.date.setDate(soon.date())
            self.time.setTime(QTime(soon.time().hour(), 0))
        self._first_due, self._first_repeat = self._due(), self.repeat.currentIndex()
        timing = row(field("Date", self.date), field("Time", self.time), field("Repeat", self.repeat))
        title = "Edit the reminder" if reminder else "A new reminder"
        super().__init__(parent, bridge, title, [field("Remind me to", self.text), timing])
        self.text.setFocus()

    def saver(self) -> Callable[[Companion], object]:
        old, text, due, every = self._reminder, self.text.text().strip(), self._due(), self.repeat.currentData()
        if not old:
            return lambda companion: companion.add_reminder(text, due, every)
        if self.repeat.currentIndex() != self._first_repeat:
            return partial(_replace, old, text, due, every)
        # What was not touched is not sent, so a timer keeps its seconds and an overdue reminder can be reworded.
        new_text, new_due = None if text == old.text else text, None if due == self._first_due else due
        if new_text is None and new_due is None:
            return lambda _: None
        return lambda companion: companion.edit_reminder(old.id, text=new_text, due=new_due)

    def _fill(self, reminder: Reminder) -> None:
        due = reminder.due
        self.date.setDate(QDate(due.year, due.month, due.day))
        self.time.setTime(QTime(due.hour, due.minute))
        if reminder.repeats:
            words = reminder.repeats[0].upper() + reminder.repeats[1:]
            if self.repeat.findText(words) < 0:  # asked for in chat, such as "every other Friday"
                self.repeat.addItem(words, "")
            self.repeat.setCurrentText(words)

    def _due(self) -> datetime:
        """With no zone, which the core takes for the user's."""
        day, time = self.date.date(), self.time.time()
        return datetime(day.year(), day.month(), day.day(), time.hour(), time.minute())  # noqa: DTZ001


def _replace(old: Reminder, text: str, due: datetime, every: str, companion: Companion) -> None:
    """The core sets the same reminder only once, so the old one goes only if a new one has come."""
    before = {reminder.id for reminder in companion.reminders()}
    companion.add_reminder(text, due, every)
    if all(reminder.id in before for reminder in companion.reminders()):
        raise InputError("That reminder is set already.")
    companion.cancel_reminder(old.id)
