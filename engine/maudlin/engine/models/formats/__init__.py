"""Transition systems that a file lists state by state: DOT, `.kripke` and MiniCheck."""
