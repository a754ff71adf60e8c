"""Resolving the names in a formula against a model, and checking that it is well formed."""
