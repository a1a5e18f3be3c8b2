"""Checks on a file, on a picture, and on a whole submission."""
