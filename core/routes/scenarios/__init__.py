"""Traffic that was not counted: simulated, or moved by a closure."""
