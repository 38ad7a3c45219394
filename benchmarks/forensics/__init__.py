"""Poisoned and clean histories, investigated by the product itself."""
