"""Practice edits: forgeries that a party makes from its own documents, in memory, for training."""
