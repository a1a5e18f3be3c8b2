"""Running the readers and feature makers on many files, with a cache."""
