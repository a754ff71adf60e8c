"""A random order-sorted signature in one kind, with functions on it and ground terms.

The sorts are `A B < Atom < Elt < Ne1 < C1`, `Good < Elt`, and perhaps `Ne2 < C2` above `Ne1` and
`C1`. The binary operators `c1` and `c2` make collections, and have random axioms.
"""

from typing import NamedTuple

from support.random_modules.parts import call

CONSTANTS = {"a": "A", "b": "B", "c": "A", "d": "B"}


class Term(NamedTuple):
    """A leaf may be any text, such as a variable or `n(2)`. Only variables have a `sort`."""

    operator: str
    arguments: tuple = ()
    sort: str = ""

    def __str__(self):
        return call(self.operator, *self.arguments)

    def positions(self, path=()):
        yield path, self
        for index, argument in enumerate(self.arguments):
            yield from argument.positions((*path, index))

    def replaced(self, path, new):
        if not path:
            return new
        arguments = list(self.arguments)
        arguments[path[0]] = arguments[path[0]].replaced(path[1:], new)
        return Term(self.operator, tuple(arguments))


class Collection(NamedTuple):
    """`side` is "id", "left id", "right id", or empty if there is no identity."""

    level: int
    assoc: bool
    comm: bool
    idem: bool
    side: str
    identity: str

    @property
    def name(self):
        return f"c{self.level}"

    def of(self, *arguments):
        return Term(self.name, arguments) if len(arguments) > 1 else arguments[0]

    def attributes(self):
        axioms = [word for word in ("assoc", "comm", "idem") if getattr(self, word)]
        return " ".join(["ctor", *axioms] + [f"{self.side}: {self.identity}"] * bool(self.side))


class RandomSignature:
    def __init__(self, draft, size):
        self.draft = draft
        self.constants = list(CONSTANTS)[: draft.pick(*[(2, 3), (3,), (3, 4)][size - 1])]
        self.levels = [self._collection(level) for level in range(1, draft.pick(2, 3))]
        self.collections = {collection.name: collection for collection in self.levels}
        self.top_sort = f"C{len(self.levels)}"
        self.free = [name for name in ("f", "pair", "box", "n") if draft.chance(0.5)]
        self.free += ["u"] * draft.chance(0.12)
        self.has_memberships = draft.chance(0.3)
        if self.has_memberships:
            self.free.append("tag")
        self._made = []
        self._declare_elements()
        for collection in self.levels:
            self._declare_collection(collection)
        self._define_functions()

    def _collection(self, level):
        draft = self.draft
        assoc, comm = draft.chance(0.75), draft.chance(0.55)
        idem = not assoc and draft.chance(0.15)
        side = draft.pick("", "", "id", "id", "id", "id", "left id", "right id")
        return Collection(level, assoc, comm, idem, side, f"e{draft.pick(1, level)}")

    def _declare_elements(self):
        draft = self.draft
        draft.add("sorts A B Atom Good Elt", "subsorts A B < Atom", "subsorts Atom Good < Elt")
        draft.add(*(f"op {name} : -> {CONSTANTS[name]} [ctor]" for name in self.constants))
        frozen = " frozen" * draft.chance(0.2)
        pair = draft.pick("", "", " comm", " frozen (1)", " frozen (2)")
        declarations = {
            "f": [
                "f : Elt -> Elt [ctor]",
                draft.pick("f : A -> Good [ctor ditto]", "f : Good -> Good [ctor ditto]"),
            ],
            "u": ["u : Elt -> Elt [ctor iter]", "u : Good -> Good [ctor ditto]"],
            "pair": [
                f"pair : Elt Elt -> Elt [ctor{pair}]",
                "pair : Atom Atom -> Good [ctor ditto]",
            ],
            "box": [
                f"box : {draft.pick('Ne1', self.top_sort, self.top_sort)} -> Elt [ctor{frozen}]"
            ],
            "tag": [f"tag : {self.top_sort} -> Elt [ctor]"],
            "n": ["n : Nat -> Elt [ctor]", "n : NzNat -> Good [ctor ditto]"],
        }
        for name in self.free:
            draft.add(*(f"op {line}" for line in declarations[name][: draft.pick(1, 2)]))

    def _declare_collection(self, collection):
        draft, name, level = self.draft, collection.name, collection.level
        whole, filled = f"C{level}", f"Ne{level}"
        draft.add(f"sorts {filled} {whole}", f"op e{level} : -> {whole} [ctor]")
        draft.add(f"subsorts {'Elt' if level == 1 else 'Ne1'} < {filled} < {whole}")
        if level == 2:
            draft.add("subsort C1 < C2")
        # Maude crashes on some memberships modulo a one-sided identity.
        plain = not collection.idem and collection.side in ("", "id")
        if self.has_memberships and plain and draft.chance(0.6):
            # Maude allows memberships on an associative operator only if it is declared on kinds.
            draft.add(f"op {name} : [Elt] [Elt] -> [Elt] [{collection.attributes()}]")
            body = f"{name}(X:{filled}, Y:{filled})"
            if draft.chance(0.5):
                draft.add(f"mb {body} : {filled}")
            else:
                test = draft.pick(f"X:{filled} =/= Y:{filled}", f"value(X:{filled}) =/= 2")
                draft.add(f"cmb {body} : {filled} if {test}")
            return
        draft.add(f"op {name} : {whole} {whole} -> {whole} [{collection.attributes()}]")
        for domain in draft.pick([], ["{0} {0}"], *[["{0} {1}", "{1} {0}"]] * 3):
            draft.add(f"op {name} : {domain.format(filled, whole)} -> {filled} [ctor ditto]")

    def _define_functions(self):
        """`sum` folds a collection, `map` turns its constants, and `name` gives a constant."""
        draft, constants = self.draft, self.constants
        draft.add(f"ops value sum : [Elt] -> Nat{draft.memo()}")
        draft.add(f"ops turn map : [Elt] -> [Elt]{draft.memo()}", "op name : Nat -> Atom")
        for number, constant in enumerate(constants):
            draft.add(f"eq value({constant}) = {number + 1}", f"eq name({number}) = {constant}")
            draft.add(f"eq turn({constant}) = {constants[number - 1]}")
        draft.add(f"eq name(s_^{len(constants)}(N:Nat)) = name(N:Nat)")
        if "box" in self.free:
            draft.add("eq value(box(L:[Elt])) = sum(L:[Elt])")
        if "n" in self.free:
            draft.add("eq value(n(N:Nat)) = N:Nat")
        folded = self.levels[0]
        if not folded.idem:
            rest = f"L:{draft.pick('C1', 'C1', 'Ne1', '[Elt]')}"
            draft.add(f"eq sum(c1(X:Elt, {rest})) = value(X:Elt) + sum({rest})")
            draft.add(f"eq map(c1(X:Elt, {rest})) = c1(turn(X:Elt), map({rest}))")
        for function, result in (
            ("value", "0"),
            ("turn", "L"),
            ("sum", "value(L)"),
            ("map", "turn(L)"),
        ):
            draft.add(f"eq {function}(L) = {result} [owise]".replace("L", "L:[Elt]"))

    def constant(self):
        return Term(self.draft.pick(*self.constants))

    def ground(self, leaves, level=None):
        """A collection with about this many leaves, in which subterms often recur."""
        draft = self.draft
        collection = self.levels[-1] if level is None else self.levels[level - 1]
        if leaves == 1:
            return self._element(1)
        width = min(leaves, draft.pick(2, 3, 4, 5)) if collection.assoc else 2
        shares = [1] * width
        for _ in range(leaves - width):
            shares[draft.rng.randrange(width)] += 1
        nested = [1] * (collection.level == 2) + [collection.level] * (not collection.assoc)
        return collection.of(
            *(
                self.ground(share, draft.pick(*nested))
                if nested and draft.chance(0.7)
                else self._element(share)
                for share in shares
            )
        )

    def _element(self, leaves):
        draft = self.draft
        if self._made and draft.chance(0.2):
            return draft.pick(*self._made)
        if not self.free or (leaves == 1 and draft.chance(0.65)):
            return self.constant()
        match name := draft.pick(*self.free):
            case "n":
                made = Term(f"n({draft.pick(0, 1, 2)})")
            case "pair":
                made = Term(name, (self.constant(), self._element(max(1, leaves - 1))))
            case "u":
                made = Term(name, (Term(name, (self._element(1),)),))
            case "f":
                # A collection under `f` has no sort.
                inner = self.ground(2, 1) if draft.chance(0.1) else self._element(1)
                made = Term(name, (inner,))
            case _:
                level = draft.pick(*self.levels).level
                made = Term(
                    name, (Term("e1") if draft.chance(0.1) else self.ground(leaves, level),)
                )
        self._made.append(made)
        return made
