"""Turns files into text or incident records. Nothing here stores anything or imports Django."""
