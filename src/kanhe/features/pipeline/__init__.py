"""Running OCR and feature extraction on many files, with a cache."""
