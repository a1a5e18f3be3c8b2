"""The three modalities that the model sees. Their definition is fixed by `FEATURE_VERSION`."""

FEATURE_VERSION = 3
"""Raise it with any change to what a feature means: models and cached features depend on it."""
