"""Maude's own commands, such as `reduce` and `search`."""
