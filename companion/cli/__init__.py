"""The `companion` command: parsing and printing only."""
