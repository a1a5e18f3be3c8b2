"""Measuring a model on labelled submissions."""
