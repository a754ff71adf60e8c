"""Explorers that show another state space purged, merged, or from another start."""
