"""What every layer uses: budgets, files, compiled loops, text layout and results."""
