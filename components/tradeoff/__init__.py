"""The Trade-off page: what each method reveals, what it gets wrong, and which to pick."""
