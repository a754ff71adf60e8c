"""The commands about formulas alone: `sat` and `equiv`."""
