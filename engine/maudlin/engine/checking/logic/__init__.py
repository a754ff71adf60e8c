"""What formulas mean: their names resolved against a model, and the logic they belong to."""
