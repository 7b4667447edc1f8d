"""ACSM: frequent routes from counters, through a probabilistic automaton."""
