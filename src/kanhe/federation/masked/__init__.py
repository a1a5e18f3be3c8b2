"""Secure aggregation with pairwise masks (Bonawitz et al. 2017), for jobs with no enclave."""
