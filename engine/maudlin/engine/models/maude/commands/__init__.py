"""What Maude's own commands ask of a module."""
