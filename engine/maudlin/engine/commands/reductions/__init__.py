"""Exploring fewer states: `--symmetry` and `constraint`."""
