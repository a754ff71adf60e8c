"""The `scheck` command."""
