"""Postmortems on their way into memory: read, reviewed, and attached to the incident that they tell of."""
