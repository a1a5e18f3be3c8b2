"""From a merchant's files to kinds, fields and findings."""

READING_VERSION = 6
"""Increase it when reading changes. That invalidates the cache, but models stay valid."""
