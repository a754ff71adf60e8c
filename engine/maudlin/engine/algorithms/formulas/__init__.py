"""The fragments of the logic, and path formulas with their expansion laws."""
