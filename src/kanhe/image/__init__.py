"""Building the enclave's image, reproducibly, and computing its measurement."""
