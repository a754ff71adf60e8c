"""Highlighting and completion, as far as they need no model."""
