"""Queries: what QuaTEx and path formulas compile to, and what that gives on a run."""
