"""Evidence for a verdict, in a form that people can read."""
