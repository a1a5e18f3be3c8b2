"""From a merchant's files to kinds, fields and findings."""

READING_VERSION = 3
"""Raise it when documents are read differently. It renews the cache, and models stay valid."""
