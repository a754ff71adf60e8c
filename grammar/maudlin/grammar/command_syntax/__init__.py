"""Parsing scripts, commands and their arguments."""
