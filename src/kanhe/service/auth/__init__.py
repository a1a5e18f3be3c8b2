"""Accounts for people, and keys for programs."""
