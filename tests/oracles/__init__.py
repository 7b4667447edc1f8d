"""Slow, literal versions of the papers' formulas, to test the fast ones against."""
