"""Reads what was tried, what failed and why from a postmortem, without a language model."""

from memory.reader.reading import Reading, read_postmortem

__all__ = ["Reading", "read_postmortem"]
