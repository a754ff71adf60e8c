"""The interpreter of the strategy language."""
