"""From checks and a model's risk to a decision."""
