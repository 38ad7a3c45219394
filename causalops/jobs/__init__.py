"""Background work. Every module here is loaded, and registers its jobs by name."""
