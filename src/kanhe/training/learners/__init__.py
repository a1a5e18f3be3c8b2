"""The network as the federation sees it: losses, gradients and predictions."""
