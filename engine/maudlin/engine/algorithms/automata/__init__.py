"""Automata for path formulas."""
