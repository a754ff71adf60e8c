"""The option `--for`, which repeats a query over a parameter."""
