"""What all compiled modules share, written as native functions (see `base.native.language`).

Each file calls only those before it in this order: `records`, `nodes`, `control`, `store`,
`evaluation`, `alternatives`, `numbers`, `strings`, `builtins`, `construction`, `matching`,
`rewriting`, `jobs`. `library` compiles and loads them.
"""
