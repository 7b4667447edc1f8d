"""Access logs in their many layouts."""
