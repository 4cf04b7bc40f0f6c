"""Reminders: reading a request, settling its time, and keeping it. No model has a part in any of it."""
