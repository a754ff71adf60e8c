"""Algorithms on graphs and automata. They know no model."""
