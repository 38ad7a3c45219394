"""Getting history in."""
