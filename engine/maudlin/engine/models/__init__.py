"""The kinds of model: Maude modules, and transition systems listed in a file."""
