"""Commands that assess documents, and run the service."""
