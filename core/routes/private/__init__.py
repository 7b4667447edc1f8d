"""Counters with differential privacy for each trip or session."""
