"""Model checkers. They see a state space as arrays and know no model format."""
