"""Reminders and timers: the tools, the reading of times, the stored book, and delivery."""
