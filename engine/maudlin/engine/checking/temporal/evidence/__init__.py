"""Counterexamples and witnesses, as state numbers."""
