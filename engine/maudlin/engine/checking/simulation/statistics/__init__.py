"""Confidence intervals, sequential tests and stopping rules."""
