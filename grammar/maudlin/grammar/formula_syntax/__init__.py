"""Parsing and printing formulas."""
