"""The searches that choose which states to explore. They decide nothing themselves."""
