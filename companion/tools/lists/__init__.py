"""Named lists, such as shopping and to-do."""
