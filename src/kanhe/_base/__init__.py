"""Errors, paths, atomic writes and child processes."""
