"""A flattened Maude module as frozen values."""
