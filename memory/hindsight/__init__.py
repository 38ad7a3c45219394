"""Hindsight as an index of memory: filled from the database, and never trusted beyond a document id."""
