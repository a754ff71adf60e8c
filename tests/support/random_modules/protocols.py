"""Seeded protocols of interchangeable processes, some with a statement that tells them apart."""

import re
from random import Random
from typing import NamedTuple

MODULE = """
sload model-checker
mod PROTOCOL is
  protecting NAT .
  including MODEL-CHECKER .
  sorts Id Special Ids Line Phase Value Pair Part Soup Top .
  subsorts Id < Ids . subsort Special < Id . subsort Part < Soup . subsort Top < State .
  {names}
  ops a b c : -> Phase . ops u v : -> Value .
  op none : -> Ids . op _,_ : Ids Ids -> Ids [assoc comm id: none] .
  op nil : -> Line . op <_> : Id -> Line . op _;_ : Line Line -> Line [assoc id: nil] .
  op _&_ : Id Id -> Pair [comm] .
  op p : Id Phase -> Part . op m : Id Id -> Part . op set : Ids -> Part .
  op line : Line -> Part . op pair : Pair -> Part . op cell : Value Value -> Part .
  op owner : Id -> Part . op clock : Nat -> Part .
  op empty : -> Soup . op __ : Soup Soup -> Soup [assoc comm id: empty] .
  op [_] : Soup -> Top .
  vars I J K : Id . var X : Ids . var L : Line . vars P Q : Phase . vars V W : Value .
  var S : Soup . var N : Nat .
  eq I, I = I .
  op size : Ids -> Nat . eq size(none) = 0 . eq size((I, X)) = s size(X) .
  op pick : Ids -> Id . eq pick((I, X)) = I .
  op left : Pair -> Id . eq left(I & J) = I .
  op busy : Top -> Nat . eq busy([p(I, b) S]) = s busy([S]) . eq busy([S]) = 0 [owise] .
  ops at in : Id Phase -> Prop . ops two full owned same first : -> Prop .
  eq [p(I, P) S] |= at(I, Q) = P == Q .
  eq [p(I, P) set((I, X)) S] |= in(I, P) = true .
  eq [p(I, b) p(J, b) S] |= two = true .
  eq [set(X) S] |= full = size(X) > 1 .
  eq [owner(I) p(I, c) S] |= owned = true .
  eq [cell(V, V) S] |= same = true .
  eq [p(I, P) S] |= first = P == b .
  {statements}
endm
"""
# With P1 and P2 for phases, each comes with the parts of the state that it needs.
RULES = [
    ("", "p(I, P1) => p(I, P2)"),
    ("", "p(I, P1) p(J, P2) => p(I, P2) p(J, P2)"),
    ("set", "p(I, P1) set(X) => p(I, P2) set((I, X))"),
    ("set", "p(I, P1) set((I, X)) => p(I, P2) set(X)"),
    ("set", "p(I, P1) set(X) => p(I, P2) set(none) if size(X) > 1"),
    ("line", "p(I, P1) line(< I > ; L) => p(I, P2) line(L ; < I >)"),
    ("line", "line(< I > ; < J > ; L) p(J, P1) => line(< J > ; < I > ; L) p(J, P2)"),
    ("owner", "owner(I) p(J, P1) => owner(J) p(J, P2) if I =/= J"),
    ("owner", "owner(I) p(J, P) => owner(if P == P1 then J else I fi) p(J, P2)"),
    ("m", "m(I, J) p(I, P1) p(J, P) => m(I, J) p(I, P2) p(J, P1)"),
    ("m", "m(I, J) m(J, K) p(J, P1) => m(J, I) m(K, J) p(J, P2)"),
    ("pair", "pair(I & J) p(K, P1) => pair(I & K) p(K, P2)"),
    ("cell", "cell(V, W) p(I, P1) => cell(W, V) p(I, P2)"),
    ("clock", "clock(N) p(I, P1) => clock(s N rem 3) p(I, P2)"),
]
FLAWS = [
    ("", "p(NAME, P1) => p(NAME, P2)"),
    ("owner", "owner(I) p(I, P1) => owner(NAME) p(I, P2)"),
    ("", "p(Z:Special, P1) => p(Z:Special, P2)"),
    ("", "p(I, P1) => p(I, P2) if I :: Special"),
    ("set", "set((I, X)) p(J, P) => set((I, X)) p(J, P2) if J = pick((I, X))"),
    ("pair", "pair(I & J) p(K, P) => pair(I & J) p(K, P2) if K = left(I & J)"),
]
NUMERIC_FLAWS = [
    ("", "p(N, P1) p(M:Nat, P) => p(N, P2) p(M:Nat, P) if N < M:Nat"),
    ("", "p(s N, P1) p(N, P) => p(s N, P2) p(N, P)"),
    ("", "p(Z:NzNat, P1) => p(Z:NzNat, P2)"),
    ("clock", "clock(N) p(N, P1) => clock(N) p(N, P2)"),
]
FORMULAS = [
    "[] ~ (@ /\\ @)", "@ |-> @", "<> [] @", "[] <> @ -> [] <> @", "@ U O @", "A [] E <> @",
    "E [] (@ \\/ O @)", "A <> (@ /\\ E O A O @)", "E ([] <> @ /\\ [] <> ~ @)", "[] ~ deadlock",
    "nu X . (< r0 > @ \\/ [.] X) /\\ [ r1 ] ~ @", "mu X . @ \\/ (<.> True /\\ [.] X)",
    "[] (fired(r0) -> @)", "[] <> enabled(r1)", "[] ~ (fired(r0[I <- NAME]) /\\ O @)",
]  # fmt: skip
QUERIES = ["<> (@ /\\ @)", "<> <= 3 @", "O O @", "@ U @", "<> @ --steps", "[] <> @"]
QUERIES += ["@transient(3) --reward busy(S)", "@cumulative(4) --rule-reward r0=2, r1"]
QUERIES += ["O O fired(r1)", "<> <= 3 fired(r0[I <- NAME])"]
METHODS = ["uniform", "uaction(r0=3)", "uaction(r0.p=0.25)", "metadata", "mdp-uniform"]
METHODS += ["ctmc-metadata", "ctmc-uaction(r1=2)", "term(1 + busy(R))"]
METHODS += ["mdp-metadata", "term(1 + busy(L) + 2 * busy(R))", "term(if L == R then 1 else 5 fi)"]


class Protocol(NamedTuple):
    text: str
    initial: str
    commands: list[str]


def protocol(seed: int) -> Protocol:
    """Two seeds in three give one flaw."""
    random = Random(seed)
    numeric, chosen = random.random() < 0.5, [RULES[0], *random.sample(RULES, 3)]
    if seed % 3:
        chosen[-1] = random.choice(FLAWS + NUMERIC_FLAWS * numeric)
        chosen += [RULES[2]] * (chosen[-1][0] == "set")
    size = 3 if len({part for part, _ in chosen}) > 2 else 4
    names = [str(n) for n in range(size)] if numeric else [f"n{n}" for n in range(size)]
    declared = (
        "subsort Nat < Id . mb 1 : Special ." if random.random() < 0.1 else "subsort Nat < Id ."
    )
    if not numeric:
        declared = f"op n0 : -> Special . ops {' '.join(names[1:])} : -> Id ."
    statements = []
    for number, (_, text) in enumerate(chosen):
        first, second = random.sample("abc", 2) if number else "ab"
        text = text.replace("P1", first).replace("P2", second).replace("NAME", random.choice(names))
        keyword = "crl" if " if " in text.replace("(if ", "") else "rl"
        weight = random.choice(["1", "2", *["size(X) + 1"] * ("set(X) =>" in text and seed % 2)])
        statements.append(f'{keyword} [r{number}] : {text} [metadata "{weight}"] .')
    parts = {
        "": "",
        "set": "set(none)",
        "line": f"line({' ; '.join(f'< {name} >' for name in names)})",
        "owner": f"owner({names[1]})",
        "m": " ".join(f"m({a}, {b})" for a, b in zip(names, names[1:] + names[:1], strict=True)),
        "pair": f"pair({names[0]} & {names[1]})",
        "cell": "cell(u, v) cell(u, u)",
        "clock": "clock(0)",
    }
    soup = [f"p({name}, a)" for name in names] + [*dict.fromkeys(parts[x] for x, _ in chosen)]
    name = random.choice(names)
    atoms = ["two", "two", "full", "owned", "same", *(f"at({name}, {x})" for x in "abc")]
    atoms += [f"in({name}, b)"] + ["first"] * (seed % 5 == 0)

    def filled(template: str) -> str:
        pieces = re.split(r"@(?!\w)", template.replace("NAME", name))
        return "".join(piece + random.choice(atoms) for piece in pieces[:-1]) + pieces[-1]

    fairness = ["", "", " --fair weak r0 r1", " --fair strong r0[I]"]
    commands = [
        f"check {filled(one)}{'' if 'X .' in one else random.choice(fairness)}"
        for one in random.sample(FORMULAS, 6)
    ]
    commands += [
        f"pcheck {filled(one)} --assign {random.choice(METHODS)}"
        for one in random.sample(QUERIES, 3)
    ]
    text = MODULE.format(names=declared, statements="\n  ".join(statements))
    return Protocol(text, f"[{' '.join(soup)}]", commands)
