"""The rules of identifying numbers, names and dates."""
