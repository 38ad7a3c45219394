"""Work that the pages hand to a worker."""
