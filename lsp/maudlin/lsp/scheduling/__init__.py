"""Which work runs next, and in which worker."""
