"""What every study runs on: a run, its file, and its agents."""
