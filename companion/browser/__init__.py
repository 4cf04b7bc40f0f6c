"""The companion's browser: the sandbox, reading and acting on pages, tasks and skills. pilot/ asks the model."""
