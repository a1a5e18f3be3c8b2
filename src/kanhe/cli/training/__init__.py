"""Commands that train and measure models on one machine."""
