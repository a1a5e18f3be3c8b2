"""The Tensor Fusion Network, and its file."""
