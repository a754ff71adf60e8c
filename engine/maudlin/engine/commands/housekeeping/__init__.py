"""The commands about the session itself."""
