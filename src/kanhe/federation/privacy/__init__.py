"""Differential privacy for each merchant: DP-SGD (Abadi et al. 2016, arXiv:1607.00133)."""
