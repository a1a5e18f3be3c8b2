"""Evidence that an enclave runs the approved code. One file per platform."""
