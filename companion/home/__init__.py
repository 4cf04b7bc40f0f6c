"""The home as a whole: creating, backing up, restoring, exporting, checking and forgetting."""
