"""Fairness assumptions, and the acceptance conditions that they become."""
