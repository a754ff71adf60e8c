"""Graphs in CSR form: search, components, games and the emptiness check."""
