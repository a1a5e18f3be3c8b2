"""The trusted code: the only place where gradients of several parties are in the clear."""
