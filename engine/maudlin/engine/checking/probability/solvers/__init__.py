"""Numerical methods for Markov chains and decision processes."""
