"""The state space in the input languages of other checkers."""
