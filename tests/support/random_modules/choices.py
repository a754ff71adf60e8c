"""Random modules whose equations match in many ways, with a different result for each.

Their graphs show which match Maude takes first. Multisets grow past eight elements, where Maude
changes how it stores and matches them.
"""

import random

from support.random_modules import RandomModule

ELEMENTS = ["a", "b", "c", "n(0)", "n(2)", "n(7)", "p(a, 1)", "p(b, 1)", "p(c, 0)", "p(a, 3)"]
ELEMENTS += ["q(a)", "q(n(1))", "q(c)", "o(a, a b)", "o(b, c c n(2))", "o(a, b n(0))", 't("z")']
ELEMENTS += ['t("ab")', "i(-3)", "i(4)", "i(-12)", "r(1.5)", "r(-2.0)", "k('b)", "k('ab)"]
SINGLES = ["{X}", "{X}", "{A}", "n({N})", "p({X}, {N})", "p({X}, {N})", "q({X})", "a", "i({I})"]
SINGLES += ["o({X}, {X} {S})", "o({X}, {S})", "o({X}, {Y} {S})", "p({X}, s {N})", "{Y}", "q({Y})"]
SORTS = {"X": "Elt", "Y": "Elt", "A": "Atom", "N": "Nat", "I": "Int", "S": "Bag", "T": "NeBag"}


class Variables(dict):
    """Formats a pattern with variables that are mostly new, and sometimes used before."""

    def __init__(self, rng):
        self.rng, self.used = rng, []

    def __getitem__(self, letter):
        same = [name for name in self.used if name.endswith(":" + SORTS[letter])]
        if same and letter not in "ST" and self.rng.random() < 0.25:
            return self.rng.choice(same)
        self.used.append(f"{self.rng.choice('VWZ')}{len(self.used)}:{SORTS[letter]}")
        return self.used[-1]


def _equation(rng, at_top):
    """One for `f`, or for the multiset itself. Its result shows what each variable took."""
    variables = Variables(rng)
    rests = rng.choice(["", "S", "T"] if at_top else ["S", "S", "T", "", "SS", "ST", "TS", "TT"])
    count = rng.choice([0, 0, 1] if len(rests) == 2 else [1, 1, 1, 2, 2, 3])
    parts = rng.choices(SINGLES, k=count) + ["{" + letter + "}" for letter in rests]
    if at_top:
        parts.insert(0, "mark")
    key = "" if at_top else rng.choice(["{X}", "{X}", "a"]).format_map(variables)
    pattern = " ".join(part.format_map(variables) for part in parts)
    shown = [name for name in variables.used if rng.random() < 0.85] or ["a"]
    result = "nil"
    for name in shown:
        result = f"seen({f'i({name})' if name.endswith(('Nat', 'Int')) else name}, {result})"
    conditions = []
    for name in variables.used:
        if rng.random() < 0.2:
            if name.endswith(("Nat", "Int")):
                conditions.append(f"{name} > {rng.randrange(2)}")
            else:
                conditions.append(f"{name} =/= {rng.choice(['a', 'a', 'b', 'n(0)', 'a b'])}")
            if name.endswith("Bag") and rng.random() < 0.6:
                conditions.append(f"size({name}) > {rng.randrange(3)}")
    left, right = (pattern, f"done({result})") if at_top else (f"f({key}, {pattern})", result)
    if conditions:
        return f"ceq {left} = {right} if " + " /\\ ".join(conditions)
    return f"eq {left} = {right}"


def random_module(seed):
    rng = random.Random(seed)
    is_list = rng.random() < 0.25
    axioms = "assoc" + " comm" * (not is_list) + " id: none" * (rng.random() < 0.7)
    at_top = rng.random() < 0.25
    equations = [_equation(rng, at_top) for _ in range(rng.choice([1, 1, 2]))]
    pool = rng.sample(ELEMENTS, rng.choice([4, 7, 12]))
    start = " ".join(rng.choices(pool, k=rng.choice([1, 2, 5, 8, 9])))
    probe = "wrap(S:Bag mark)" if at_top else "f(X:Elt, S:Bag)"
    name = f"CHOICES-{seed}"
    statements = [
        "protecting INT + QID + FLOAT",
        "sorts Atom Elt NeBag Bag Log State",
        "subsorts Atom < Elt < NeBag < Bag",
        "ops c a b : -> Atom [ctor]",
        "op mark : -> Elt [ctor]",
        "op none : -> Bag [ctor]",
        f"op __ : Bag Bag -> Bag [ctor {axioms}]",
        "op __ : NeBag Bag -> NeBag [ctor ditto]",
        "op __ : Bag NeBag -> NeBag [ctor ditto]",
        "op p : Elt Nat -> Elt [ctor]",
        "op q : Elt -> Elt [ctor]",
        "op o : Elt Bag -> Elt [ctor]",
        *(
            f"op {operator} : {sort} -> Elt [ctor]"
            for operator, sort in zip(
                ["n", "i", "t", "r", "k", "done"],
                ["Nat", "Int", "String", "Float", "Qid", "Log"],
                strict=True,
            )
        ),
        "op nil : -> Log [ctor]",
        "op seen : Bag Log -> Log [ctor]",
        "op wrap : Bag -> Log [ctor]",
        "op f : Elt Bag -> Log",
        "op size : Bag -> Nat",
        "op st : Bag -> State [ctor]",
        "op end : Log -> State [ctor]",
        "eq size(X:Elt S:Bag) = s size(S:Bag)",
        "eq size(X:Elt) = 1",
        "eq size(none) = 0",
        *equations,
        *(f"crl st(S:Bag) => st(S:Bag {added}) if size(S:Bag) < 10" for added in pool[:3]),
        "rl st(X:Elt T:NeBag) => st(T:NeBag)",
        *(f"rl st(S:Bag) => end({probe.replace('X:Elt', key)})" for key in pool[:2]),
    ]
    body = "".join(f"  {statement} .\n" for statement in statements)
    return RandomModule(name, f"mod {name} is\n{body}endm\n", f"st({start})", [])
