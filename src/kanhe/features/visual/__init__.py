"""The visual modality: the traces that editing leaves, and the colours of the whole page."""
