"""The experiments of the two papers, whose tables are in docs/papers.md."""
