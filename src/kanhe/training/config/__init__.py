"""The model's settings and their defaults."""
