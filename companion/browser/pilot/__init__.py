"""The model's part in the browser: planning, choosing, reading, and judging whether a task is done."""
