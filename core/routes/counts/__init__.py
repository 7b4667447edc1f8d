"""From counts as they were taken to complete counters."""
