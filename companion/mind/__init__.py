"""Everything that prompts the model. Its questions are files in `prompts/`."""
