"""Bringing in other programs' chats and notes. Only the user's own words in them can become beliefs."""
