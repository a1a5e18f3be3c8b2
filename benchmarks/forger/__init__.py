"""Edited pictures to measure the detector on.

Nothing here may share a routine or a font with the edits that the detector is trained on.
"""
