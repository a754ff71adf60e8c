"""Maude's strategy language: its state spaces, its Markov models and its random runs."""
