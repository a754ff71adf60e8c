"""Random runs in compiled code, many at a time and in constant memory.

`lanes` keeps the runs' states and observes them. `weighted` draws steps by their weights, and
`ordered` makes the steps of Maude's `rewrite`. `edge_weights` evaluates weights for `pcheck`.
`native` has the parts that become machine code.
"""
