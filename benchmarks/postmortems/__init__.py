"""Measures the postmortem reader, and recall, on a folder of labelled postmortems."""
