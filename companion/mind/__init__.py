"""Everything that prompts the model. Each question is one file in `prompts/`."""
