"""Maude's strategy language: its state spaces and its Markov models."""
