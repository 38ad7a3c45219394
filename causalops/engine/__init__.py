"""The reasoning: pure functions over plain values, with no Django, I/O, clock or unseeded chance."""
