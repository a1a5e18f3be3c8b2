"""One file per method.

The shared methods use only elementwise + - * / and sqrt, which IEEE 754 defines exactly, so every
party computes the same weights on any processor.
"""
