"""Other model checkers: their input languages, and running them."""
