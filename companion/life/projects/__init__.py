"""Making things over days: writing their parts, and what the user may do with them."""
