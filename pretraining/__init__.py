"""Builds the base model. This package is not installed with kanhe, and it writes no picture."""
