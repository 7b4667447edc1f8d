"""The library's functions: from a data set and settings to a result."""
