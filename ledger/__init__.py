"""What people decided, and what came of it."""
