"""The turn loop, what the model sees of it, the tool runner, and the scheduler of what is due."""
