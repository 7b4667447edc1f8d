"""The privacy and accuracy lab: one data set, every method, side by side."""
