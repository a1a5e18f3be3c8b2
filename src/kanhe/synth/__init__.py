"""Plainly fictional documents, for the demo and for tests. Nothing here takes a user's text."""
