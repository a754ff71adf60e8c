"""How to match each statement and build its result, as plain data."""
