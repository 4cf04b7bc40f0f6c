"""What the companion remembers, how that is found again, and how it is corrected and erased."""
