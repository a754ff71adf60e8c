"""The checkers for LTL, CTL, CTL* and the μ-calculus. `decide` is where a check starts."""
