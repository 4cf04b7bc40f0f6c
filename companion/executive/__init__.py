"""What runs when, and the work that spans several parts: waking the models, upkeep and forgetting."""
