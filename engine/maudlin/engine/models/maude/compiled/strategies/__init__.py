"""Strategies on compiled terms and rules, with the states that the interpreter has.

`plans` decides how to match each test, call, rule application and `matchrew`. `compiler` writes
the table of instructions that `runtime` steps through. `frames` turns a state back into the
interpreter's, which checks it and describes it.
"""
