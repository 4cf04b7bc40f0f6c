"""Its hands: the sandbox, reading and acting on pages, and skills. Nothing here asks a model."""
