"""The `pcheck` and `assign` commands."""
