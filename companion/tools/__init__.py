"""What the companion can do when asked in chat."""
