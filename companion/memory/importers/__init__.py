"""Bringing in other programs' chats and notes. Imported text can be recalled, but never becomes a belief."""
