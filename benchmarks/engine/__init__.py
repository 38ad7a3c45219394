"""Simulated worlds whose true chances are known, and the engine measured on them."""
