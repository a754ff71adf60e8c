"""The compiled explorer: a Maude module's equations and rules as machine code.

`reading` turns the module into plain values, `planning` decides how to match each statement,
`emission` writes LLVM IR, and `runtime` has what all modules share. An operator is compiled when
a term first needs it. Whatever is not compiled is asked of Maude.
"""
