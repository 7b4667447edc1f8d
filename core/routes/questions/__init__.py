"""What a planner asks of an automaton, beside its frequent routes."""
