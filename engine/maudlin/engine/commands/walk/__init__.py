"""The commands that move through the state space step by step."""
