"""Measurements of the product. Users do not install these."""
