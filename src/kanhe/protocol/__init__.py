"""What parties, coordinator and enclave agree on: job, messages, sealing and receipts."""
