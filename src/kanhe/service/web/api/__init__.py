"""The HTTP API for a platform's back end."""
