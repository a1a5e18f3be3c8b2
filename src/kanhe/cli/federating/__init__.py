"""Commands for a federation between companies."""
