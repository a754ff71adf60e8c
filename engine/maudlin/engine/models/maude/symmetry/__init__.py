"""Symmetry reduction: one state stands for all that differ from it by a permutation of names.

`flow` follows names through the statements, `folds` knows equations that the order of names cannot
affect, and `proof` says which names are interchangeable. `native` finds a state's representative,
and `explorer` is the compiled explorer over representatives.
"""
