"""The destination-aware traffic model: drivers head for an exit by near-fastest routes."""
