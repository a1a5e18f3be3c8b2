"""The assessment API, its store, and the review console."""
