"""The `Model` and `Explorer` contracts, and the state space that an explorer fills."""
