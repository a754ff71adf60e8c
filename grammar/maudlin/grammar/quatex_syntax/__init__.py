"""Parsing and checking QuaTEx, the language of statistical queries."""
