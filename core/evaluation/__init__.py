"""The only place where the truth meets an estimate."""
