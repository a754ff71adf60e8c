"""Maude terms: parsing them, and reading them as propositions, numbers and trees."""
