"""The coordinator: it relays and stores ciphertext, and keeps the rounds moving."""
