"""Random runs of a Maude module under the methods that build no state space."""
