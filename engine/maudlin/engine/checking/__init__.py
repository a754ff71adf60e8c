"""Answering questions about a state space."""
