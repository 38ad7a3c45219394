"""Ways in for people and agents."""
