"""Making runs in several processes, or on a cluster."""
