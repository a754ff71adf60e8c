"""Random patterns, conditions and rules over a random signature.

A pattern generalises a ground term, so that it is likely to match. A right-hand side rearranges
its left-hand side without adding to it, which keeps nearly all state spaces finite.
"""

from support.random_modules.parts import RuleText, StatePart, conditional
from support.random_modules.signature import CONSTANTS, RandomSignature, Term

# The sorts of variables that may match an identity.
MAY_BE_EMPTY = ("C1", "C2", "[Elt]")


def algebra(draft, size):
    return _Algebra(draft, size).part()


def _variables(term):
    return list(dict.fromkeys(each for _, each in term.positions() if each.sort))


class _Algebra:
    def __init__(self, draft, size):
        self.draft, self.size = draft, size
        self.signature = RandomSignature(draft, size)
        self.collections = self.signature.collections
        self.initial = self.signature.ground(draft.pick(*[(3, 4), (4, 5), (5, 6)][size - 1]))
        # The ground term that each variable of the current statement stands for.
        self.witnesses = {}

    def part(self):
        draft, sort = self.draft, self.signature.top_sort
        draft.add("sort Terms", f"op terms : {sort} -> Terms [ctor]")
        self._add_equations()
        if self.signature.has_memberships:
            for _ in range(draft.pick(1, 2)):
                inner = self._statement_pattern(self.signature.ground(draft.pick(1, 2, 3)))
                draft.add(conditional("mb", f"tag({inner}) : Good", self._tests(inner)))
        for _ in range(self.size + draft.pick(0, 1, 2)):
            draft.add_rule(self._rule(self._redex(), extension=True))
        self._add_turning_rule()
        whole = [self._rule(self.initial) for _ in range(draft.pick(1, 2))]
        rules = [
            RuleText(f"terms({left})", f"terms({right})", tests) for left, right, tests in whole
        ]
        if not draft.confluent:
            rules.append(self._order_dependent_rule())
        observations = []
        for _ in range(2):
            pattern = self._statement_pattern(self.initial)
            observations.append((f"terms({pattern})", self._tests(pattern)))
        observations.append(("terms(L:[Elt])", [f"sum(L:[Elt]) rem 3 = {draft.pick(0, 1, 2)}"]))
        return StatePart("Terms", f"terms({self.initial})", rules, observations)

    def _add_equations(self):
        """Confluent equations on constructors. Those on collections match with extension."""
        draft, free = self.draft, self.signature.free
        if "f" in free and draft.chance(0.3):
            draft.add("eq f(f(X:Elt)) = f(X:Elt)")
        if "u" in free and draft.chance(0.5):
            draft.add("eq u^3(X:Elt) = X:Elt")
        if draft.chance(0.1):
            draft.add("eq a = b [nonexec]")
        for name, collection in self.collections.items():
            if not collection.assoc or draft.chance(0.55):
                continue
            choices = [f"eq {name}(X:B, X:B) = X:B", f"eq {name}(b, b, b) = b"]
            if "n" in free:
                choices.append(f"eq {name}(n(N:Nat), n(M:Nat)) = n((N:Nat + M:Nat) rem 3)")
            if not collection.comm:
                swap = f"{name}(X:A, Y:A) = {name}(Y:A, X:A)"
                choices.append(f"ceq {swap} if value(X:A) > value(Y:A)")
            if collection.comm and "f" in free:
                choices.append(f"eq {name}(f(X:Atom), X:Atom) = f(X:Atom)")
            draft.add(draft.pick(*choices))

    def _add_turning_rule(self):
        """A rule on single constants, which brings about terms that the other rules match."""
        first, second = self.draft.rng.sample(self.signature.constants, 2)
        variable = RuleText("X:Atom", "turn(X:Atom)", [f"X:Atom =/= {first}"])
        present = [term for _, term in self.initial.positions() if term.operator in CONSTANTS]
        start = self.draft.pick(*present or [second])
        self.draft.add_rule(
            self.draft.pick(variable, *[RuleText(str(start), f"turn({start})")] * 3)
        )

    def _order_dependent_rule(self):
        """A rule whose result depends on the match or the equation that Maude tries first."""
        draft, collection = self.draft, self.signature.levels[-1]
        name, rest = collection.name, "L:[Elt]"
        around = (
            f"{name}(K:[Elt], X:Atom, {rest})" if collection.assoc else f"{name}({rest}, X:Atom)"
        )
        choices = [
            [f"eq pick({name}(X:Atom, {rest})) = X:Atom", f"eq pick({around}) = X:Atom"],
            [f"ceq pick(M:[Elt]) = X:Atom if {around} := M:[Elt]"],
            [f"ceq pick({rest}) = b if sum({rest}) > 2", f"eq pick({around}) = turn(X:Atom)"],
        ]
        draft.add(f"op pick : [Elt] -> Atom{draft.memo()}", *draft.pick(*choices))
        draft.add(f"eq pick({rest}) = a [owise]")
        if collection.assoc and draft.chance(0.3):
            draft.add(f"eq {name}(X:A, b, Y:A) = {name}(b, X:A)")
        changed = f"{name}(pick({name}(Y:Elt, {rest})), map({rest}))"
        return RuleText(f"terms({name}(Y:Elt, {rest}))", f"terms({changed})")

    def _redex(self):
        source = self.initial if self.draft.chance(0.8) else self.signature.ground(3)
        terms = [term for _, term in source.positions() if term.arguments and not self._idem(term)]
        return self.draft.pick(*terms or [self.signature.constant()])

    def _idem(self, term):
        return term.operator in self.collections and self.collections[term.operator].idem

    def _solid(self, term):
        """Whether no instance of the pattern is an identity."""
        if term.operator in self.collections:
            return any(map(self._solid, term.arguments))
        return term.sort not in MAY_BE_EMPTY and term.operator != "e1"

    # Patterns

    def _statement_pattern(self, ground):
        self.witnesses = {}
        return self._pattern(ground, in_rule=False)

    def _pattern(self, ground, *, extension=False, in_rule=True):
        """Rules have no idempotent patterns, which match twice what is there once."""
        draft = self.draft
        if self._idem(ground) and in_rule:
            return self._variable(ground)
        if ground.operator.startswith("n(") and draft.chance(0.8):
            number = draft.fresh("N") + ":Nat"
            return Term(f"n({draft.pick(number, number, f's {number}')})")
        collection, arguments = self.collections.get(ground.operator), ground.arguments
        if not (collection and collection.assoc):
            return Term(ground.operator, tuple(self._argument(each, in_rule) for each in arguments))
        if collection.comm:
            arguments = draft.rng.sample(arguments, len(arguments))
        kept = draft.rng.randint(1 + extension, min(3, len(arguments)))
        start = 0 if collection.comm else draft.rng.randint(0, len(arguments) - kept)
        middle = [self._argument(each, in_rule) for each in arguments[start : start + kept]]
        if extension and draft.chance(0.7):
            return collection.of(*middle)
        before = self._rest(collection, arguments[:start], 0.1 if collection.comm else 0.6)
        after = self._rest(collection, arguments[start + kept :], 0.7)
        # At the end where an identity stays, Maude can still match one, and terms would grow.
        end = {"left id": after, "right id": before}.get(collection.side)
        if end and in_rule:
            end[0] = self._variable(self.witnesses[end[0]], sort=f"Ne{collection.level}")
        return collection.of(*before, *middle, *after)

    def _rest(self, collection, arguments, chance_if_empty):
        """A variable for these arguments, in a list, or no variable."""
        if arguments:
            return [self._variable(collection.of(*arguments), collection.level)]
        if collection.side and self.draft.chance(chance_if_empty):
            return [self._variable(Term(collection.identity), collection.level)]
        return []

    def _argument(self, ground, in_rule):
        draft = self.draft
        if draft.chance(0.35 if ground.arguments else 0.55):
            return self._variable(ground)
        pattern = ground if draft.chance(0.1) else self._pattern(ground, in_rule=in_rule)
        collection = draft.pick(*self.signature.levels)
        if collection.side and not collection.idem and draft.chance(0.12):
            both = [pattern, *self._rest(collection, (), 1)]
            return collection.of(*both[:: -1 if collection.side == "left id" else 1])
        return pattern

    def _variable(self, ground, level=None, sort=None):
        draft = self.draft
        same = [variable for variable, witness in self.witnesses.items() if witness == ground]
        if same and not sort and draft.chance(0.6):
            return same[0]
        if level or ground.operator in self.collections or ground.operator == "e1":
            level = level or self.collections.get(ground.operator, self.signature.levels[0]).level
            empty = ground.operator in ("e1", "e2")
            sorts = [f"C{level}"] * 4 + ["[Elt]"] + [f"Ne{level}"] * (0 if empty else 2)
        elif ground.operator in CONSTANTS:
            sorts = [CONSTANTS[ground.operator], "Atom", "Atom", "Elt", "Elt", "Elt", "Ne1"]
        else:
            sorts = ["Elt", "Elt", "Elt", "Good", "Ne1", "[Elt]"]
        sort = sort or draft.pick(*sorts)
        variable = Term(f"{draft.fresh('X')}:{sort}", sort=sort)
        self.witnesses[variable] = ground
        return variable

    # Conditions

    def _tests(self, pattern):
        """Conditions that bind nothing."""
        variables = _variables(pattern)
        count = self.draft.pick(0, 0, 0, 1, 1, 2) if variables else 0
        return [self._test(*self.draft.rng.choices(variables, k=2)) for _ in range(count)]

    def _test(self, variable, other):
        draft = self.draft
        match draft.pick("differ", "sum", "sort", "predicate", "predicate", "partial"):
            case "differ":
                return f"{variable} =/= {self.signature.constant() if other == variable else other}"
            case "sum":
                return f"sum({variable}) {draft.pick('>=', '<=')} value({other})"
            case "sort":
                return f"{variable} {draft.pick(':', '::')} {draft.pick('Elt', 'Ne1', 'Good', 'A')}"
            case "partial":
                name = draft.fresh("partial")
                draft.add(f"op {name} : Elt ~> Atom", f"eq {name}(X:A) = turn(X:A)")
                return f"{name}({variable}) {draft.pick(': Atom', '=/= b', '= turn(a)')}"
        name, witnesses = draft.fresh("is"), self.witnesses
        pattern = self._statement_pattern(witnesses[variable])
        draft.add(f"op {name} : [Elt] -> Bool{draft.memo()}")
        draft.add(conditional("eq", f"{name}({pattern}) = true", self._tests(pattern)))
        draft.add(f"eq {name}(L:[Elt]) = false [owise]")
        self.witnesses = witnesses
        return f"{name}({variable}){draft.pick('', '', ' = true', ' = false')}"

    def _rewrite_condition(self, variable):
        """A search among constants, and the variable that it binds."""
        draft = self.draft
        job, sort = draft.fresh("job"), draft.pick("Atom", "A", "B")
        draft.add(f"sort {job.title()}", f"op {job} : [Elt] -> {job.title()} [ctor frozen]")
        draft.add_rule(RuleText(f"{job}(X:Atom)", f"{job}(turn(X:Atom))"))
        found = Term(f"{draft.fresh('X')}:{sort}", sort=sort)
        return f"{job}({variable}) => {job}({found})", found

    # Rules

    def _rule(self, ground, extension=False):
        draft = self.draft
        for _ in range(10):
            self.witnesses = {}
            left = self._pattern(ground, extension=extension)
            if self._solid(left) and not left.sort:
                break
        else:
            left = ground
        right, conditions = left, self._tests(left)
        places = [(path, term) for path, term in left.positions() if term.sort]
        if places and draft.chance(0.3):
            path, variable = draft.pick(*places)
            witness = self.witnesses[variable]
            if witness.operator in CONSTANTS and self._solid(variable):
                condition, new = self._rewrite_condition(variable)
            else:
                new = self._pattern(witness)
                condition = f"{new} := {variable}"
            conditions.insert(draft.rng.randint(0, len(conditions)), condition)
            right = right.replaced(path, new)
        bound = _variables(right)
        for _ in range(draft.pick(1, 2, 2)):
            right = self._rearranged(right)
        return RuleText(str(left), str(self._relabelled(right, bound)), conditions)

    def _rearranged(self, term):
        """The term with arguments permuted, or with subterms swapped, moved or dropped."""
        draft = self.draft
        solid = [(path, each) for path, each in term.positions() if path and self._solid(each)]
        nodes = [(path, each) for path, each in term.positions() if len(each.arguments) > 1]
        if not solid or not nodes:
            return term
        (here, first), (there, second) = draft.rng.choices(solid, k=2)
        apart = here != there[: len(here)] and there != here[: len(there)]
        path, node = draft.pick(*nodes)
        collection = self.collections.get(node.operator)
        movable = [at for at, argument in enumerate(node.arguments) if self._solid(argument)]
        match draft.pick("swap", "swap", "permute", "permute", "move", "move", "drop"):
            case "swap" if apart:
                return term.replaced(here, second).replaced(there, first)
            case "permute" if len(movable) == len(node.arguments) or (
                collection and collection.side == "id"
            ):
                return term.replaced(
                    path, Term(node.operator, node.arguments[1:] + node.arguments[:1])
                )
            case "move" | "drop" as change if collection and len(movable) > 1:
                at = draft.pick(*movable)
                others = node.arguments[:at] + node.arguments[at + 1 :]
                term = term.replaced(path, collection.of(*others))
                targets = [(path, each) for path, each in term.positions() if self._solid(each)]
                path, target = draft.pick(*targets)
                if change == "move":
                    return term.replaced(path, collection.of(target, node.arguments[at]))
        return term

    def _relabelled(self, term, variables):
        """The term with some leaves changed, perhaps by calling functions on the variables."""
        draft = self.draft
        leaves = [(path, each) for path, each in term.positions() if not each.arguments]
        for path, leaf in draft.rng.sample(leaves, min(len(leaves), draft.pick(1, 1, 2))):
            variable = draft.pick(*variables or [self.signature.constant()])
            if leaf.operator.startswith("n("):
                new = f"n(({leaf.operator[2:-1]} + {draft.pick(1, f'sum({variable})')}) rem 3)"
            elif leaf.operator in CONSTANTS:
                constant = self.signature.constant()
                choice = self._choice(f"{variable} == {constant}", constant, f"turn({leaf})")
                new = draft.pick(f"turn({leaf})", constant, f"name(sum({variable}))", choice)
            else:
                choice = self._choice(f"sum({variable}) > 1", f"map({leaf})", leaf)
                new = draft.pick(f"turn({leaf})", f"map({leaf})", f"map({leaf})", choice)
            term = term.replaced(path, Term(str(new)))
        return term

    def _choice(self, test, then, otherwise):
        if self.draft.chance(0.95):
            return f"(if {test} then {then} else {otherwise} fi)"
        name = self.draft.fresh("choose")
        self.draft.add(
            f"op {name} : Bool [Elt] [Elt] -> [Elt] [strat (1 0)]",
            f"eq {name}(true, X:[Elt], Y:[Elt]) = X:[Elt]",
            f"eq {name}(false, X:[Elt], Y:[Elt]) = Y:[Elt]",
        )
        return f"{name}({test}, {then}, {otherwise})"
