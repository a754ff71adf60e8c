"""The `show` commands."""
