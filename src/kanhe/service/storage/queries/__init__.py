"""The service's queries, in one module for each subject."""
