"""Joins the model to the federation: training, evaluation, the demo and its report."""
