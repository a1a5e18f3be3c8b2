"""A party: it trains on its own data, and checks all that the coordinator sends."""
