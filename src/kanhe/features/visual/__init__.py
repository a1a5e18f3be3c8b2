"""The visual modality: the traces that editing leaves, and the look of the whole document."""
