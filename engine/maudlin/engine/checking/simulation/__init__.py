"""Statistical model checking: random runs, the queries asked of them, and their statistics."""
