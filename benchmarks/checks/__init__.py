"""How well documents are read and checked without a model, on real files."""
