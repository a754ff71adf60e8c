"""Markov models built from state spaces, and the questions that `pcheck` asks of them."""
