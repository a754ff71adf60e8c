"""Other checkers, for a second opinion."""
