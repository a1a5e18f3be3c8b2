"""The network's interface to the federation: losses, gradients and predictions."""
