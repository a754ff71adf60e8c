"""Textbook semantics for every logic, slow and independent of the checkers, and evidence replay."""

from itertools import product

import networkx

from maudlin.engine.checking.temporal.evidence.kinds import STUTTER, Claim, Region, Trace
from maudlin.grammar import formulas as f
from support.systems import System

CONNECTIVES = {
    f.And: lambda a, b: a and b,
    f.Or: lambda a, b: a or b,
    f.Xor: lambda a, b: a != b,
    f.Iff: lambda a, b: a == b,
    f.Implies: lambda a, b: b or not a,
}
STATE_OPERATORS = (f.ForAll, f.Exists, f.Modality, f.Fixpoint)


def core(formula):
    """A path formula with `O` and unbounded `U` as its only temporal operators."""
    if isinstance(formula, STATE_OPERATORS):
        return formula
    match formula:
        case f.Eventually(p, bound):
            return core(f.Until(f.TRUE, p, bound))
        case f.Always(p, bound):
            return core(f.Not(f.Eventually(f.Not(p), bound)))
        case f.Release(p, q, bound):
            return core(f.Not(f.Until(f.Not(p), f.Not(q), bound)))
        case f.WeakUntil(p, q, None):
            return core(f.Or(f.Until(p, q), f.Always(p)))
        case f.WeakUntil(p, q, bound):
            return core(f.Release(q, f.Or(p, q), bound))
        case f.StrongRelease(p, q, bound):
            return core(f.Until(q, f.And(p, q), bound))
        case f.LeadsTo(p, q):
            return core(f.Always(f.Implies(p, f.Eventually(q))))
        case f.AlwaysImplies(p, q):
            return core(f.Always(f.Implies(p, q)))
        case f.AlwaysIff(p, q):
            return core(f.Always(f.Iff(p, q)))
        case f.Until(p, q, f.Bound(low, high, low_strict, high_strict)):
            p, q, first = core(p), core(q), int(low or 0) + low_strict
            result = f.Until(p, q) if high is None else q
            if high is not None and int(high) - high_strict < first:
                return f.FALSE
            for _ in range(0 if high is None else int(high) - high_strict - first):
                result = f.Or(q, f.And(p, f.Next(result)))
            for _ in range(first):
                result = f.And(p, f.Next(result))
            return result
    return f.map_children(formula, core)


def is_path_formula(formula):
    if isinstance(formula, (f.Not, *CONNECTIVES)):
        return any(map(is_path_formula, f.children(formula)))
    return isinstance(formula, f.Unary | f.Binary) and not isinstance(formula, STATE_OPERATORS)


def on_word(formula, length, loop, leaf):
    """The truth of a path formula at the start of a lasso or, with no `loop`, a finite trace.

    `leaf(formula, position)` gives the truth of state formulas.
    """
    following = [*range(1, length), loop]

    def shifted(values):
        return [at is not None and values[at] for at in following]

    def values(formula):
        match formula:
            case f.Constant(value):
                return [value] * length
            case f.Not(p):
                return [not value for value in values(p)]
            case f.Next(p):
                return shifted(values(p))
            case f.Until(p, q):
                left, result = values(p), values(q)
                for _ in range(length):
                    rows = zip(left, result, shifted(result), strict=True)
                    result = [now or (meanwhile and later) for meanwhile, now, later in rows]
                return result
            case f.Binary(p, q):
                return list(map(CONNECTIVES[type(formula)], values(p), values(q)))
        return [leaf(formula, position) for position in range(length)]

    return values(core(formula))[0]


def matches(rules, label):
    return (label in {name.text for name in rules.labels}) != rules.complement


class Naive:
    """The semantics on a finite `System`. Quantifiers range over the paths that meet `premise`."""

    def __init__(self, system, premise=f.TRUE):
        self.system, self.premise = system, premise
        self.states = frozenset(system.reachable())
        self._known = {}

    def holds(self, formula):
        quantified = f.ForAll(formula) if is_path_formula(formula) else formula
        return self.sat(quantified) >= set(self.system.starts)

    def successors(self, state):
        return {move[1] for move in self.system.moves(state)} or {state}

    def sat(self, formula, scope=None):
        if scope:
            return self._sat(formula, scope)
        if formula not in self._known:
            self._known[formula] = self._sat(formula, {})
        return self._known[formula]

    def _sat(self, formula, scope):
        states, moves = self.states, self.system.moves
        match formula:
            case f.Constant(value):
                return states if value else frozenset()
            case f.Proposition(name):
                return {s for s in states if name in self.system.labels(s)}
            case f.Deadlock():
                return states - self.sat(f.Enabled(f.ANY_RULE))
            case f.Enabled(rules):
                return {
                    s
                    for s in states
                    if any(m[0] != System.FINISHED and matches(rules, m[0]) for m in moves(s))
                }
            case f.Variable(name):
                return scope[name]
            case f.Not(p):
                return states - self.sat(p, scope)
            case f.Binary(p, q):
                left, right, join = (
                    self.sat(p, scope),
                    self.sat(q, scope),
                    CONNECTIVES[type(formula)],
                )
                return {s for s in states if join(s in left, s in right)}
            case f.Modality(p, rules):
                inner, test = self.sat(p, scope), any if isinstance(formula, f.Diamond) else all
                return {
                    s
                    for s in states
                    if test(m[1] in inner for m in moves(s) if matches(rules, m[0]))
                }
            case f.Fixpoint(p, name):
                current = states if isinstance(formula, f.Nu) else frozenset()
                while (following := self.sat(p, {**scope, name: current})) != current:
                    current = following
                return current
            case f.ForAll(p):
                return states - self.sat(f.Exists(f.Not(p)))
            case f.Exists(p):
                return self._exists(core(f.And(self.premise, p)))
        raise TypeError(formula)

    def _exists(self, formula):
        """Lichtenstein and Pnueli's tableau: guess the value of everything about the next state."""
        program, index = [], {}

        def compiled(part):
            if part not in index:
                operands = [*map(compiled, f.children(part))] if is_path_formula(part) else None
                index[part] = len(program)
                program.append((type(part), operands) if operands else (None, self.sat(part)))
            return index[part]

        root = compiled(formula)
        untils = [(i, args[1]) for i, (kind, args) in enumerate(program) if kind is f.Until]
        nexts = {args[0] for kind, args in program if kind is f.Next}
        promised = sorted(nexts | {i for i, _ in untils})

        def truths(state, guess):
            later, now = dict(zip(promised, guess, strict=True)), []
            for i, (kind, args) in enumerate(program):
                if kind is None:
                    now.append(state in args)
                elif kind is f.Next:
                    now.append(later[args[0]])
                elif kind is f.Until:
                    now.append(now[args[1]] or (now[args[0]] and later[i]))
                elif kind is f.Not:
                    now.append(not now[args[0]])
                else:
                    now.append(CONNECTIVES[kind](now[args[0]], now[args[1]]))
            return now

        guesses = list(product((False, True), repeat=len(promised)))
        atoms = {(s, guess): truths(s, guess) for s in self.states for guess in guesses}
        graph = networkx.DiGraph()
        graph.add_nodes_from(["fulfilled", *atoms])
        before = {t: [s for s in self.states if t in self.successors(s)] for t in self.states}
        for atom, now in atoms.items():
            promise = tuple(now[i] for i in promised)
            graph.add_edges_from(((s, promise), atom) for s in before[atom[0]])
        for component in list(networkx.strongly_connected_components(graph)):
            one = next(iter(component))
            if (len(component) > 1 or graph.has_edge(one, one)) and all(
                any(atoms[atom][right] or not atoms[atom][until] for atom in component)
                for until, right in untils
            ):
                graph.add_edge(one, "fulfilled")
        return {atom[0] for atom in networkx.ancestors(graph, "fulfilled") if atoms[atom][root]}


def replay(evidence, space, naive, state=None):
    """Asserts that the evidence is a part of the model, and shows what it says it does."""
    names = space.explorer.names
    start = evidence.state if isinstance(evidence, Claim) else evidence.states[0]
    assert start in space.explorer.initial if state is None else start == state
    assert (names[start] in naive.sat(evidence.formula)) == evidence.holds
    if isinstance(evidence, Trace):
        _replay_trace(evidence, space, naive)
        for position, part in evidence.parts:
            replay(part, space, naive, evidence.states[position])
    elif isinstance(evidence, Region):
        _replay_region(evidence, space, naive)


def assert_is_path(trace, space):
    ends = [*trace.states[1:], *([] if trace.loop is None else [trace.states[trace.loop]])]
    for source, choice, target in zip(trace.states[: len(ends)], trace.choices, ends, strict=True):
        successors = space.successors(source)
        assert (choice == STUTTER) == (not successors)
        assert target == (successors[choice] if successors else source)


def _replay_trace(trace, space, naive):
    assert_is_path(trace, space)
    if not isinstance(trace.formula, f.ForAll | f.Exists):
        return
    assert isinstance(trace.formula, f.Exists) == trace.holds
    states = [space.explorer.names[state] for state in trace.states]
    wanted = trace.formula.operand if trace.holds else f.Not(trace.formula.operand)
    if trace.loop is not None:
        goal = f.And(naive.premise, wanted)
        assert on_word(goal, len(states), trace.loop, lambda p, at: states[at] in naive.sat(p))
        return
    # Force the path, then let the model go on: it has a fair way to, and every fair way will do.
    last = len(states) - 1

    def moves(node):
        at, state = node
        if at < last:
            return [(None, (at + 1, states[at + 1]))]
        return [(None, (last, target)) for target in naive.successors(state)]

    leaves = {}

    def frozen(part):
        if is_path_formula(part):
            return f.map_children(part, frozen)
        return f.Proposition(leaves.setdefault(part, str(len(leaves))))

    def labels(node):
        return {name for part, name in leaves.items() if node[1] in naive.sat(part)}

    premise, goal = frozen(naive.premise), frozen(wanted)
    forced = Naive(System(moves, labels, [(0, states[0])]), premise)
    assert forced.holds(f.And(f.Exists(goal), f.ForAll(goal)))


def _replay_region(region, space, naive):
    """The formula keeps its value when the moves outside the region are made useless."""
    names, kept = space.explorer.names, set()
    for source, choice, target in zip(region.sources, region.choices, region.targets, strict=True):
        assert space.successors(source)[choice] == target
        assert {source, target} <= set(region.states)
        kept.add((names[source], choice))

    def shown(formula, value, scope):
        """The states where the region proves that the formula has the value."""
        match formula:
            case f.Variable(name):
                return scope[name]
            case f.Not(p):
                return shown(p, not value, scope)
            case f.Implies(p, q):
                return shown(f.Or(f.Not(p), q), value, scope)
            case f.And(p, q) | f.Or(p, q):
                left, right = shown(p, value, scope), shown(q, value, scope)
                return left & right if isinstance(formula, f.And) == value else left | right
            case f.Modality(p, rules):
                inner = shown(p, value, scope)
                test = any if isinstance(formula, f.Diamond) == value else all
                return {
                    s
                    for s in naive.states
                    if test(
                        (s, choice) in kept and move[1] in inner
                        for choice, move in enumerate(naive.system.moves(s))
                        if matches(rules, move[0])
                    )
                }
            case f.Fixpoint(p, name):
                current = naive.states if isinstance(formula, f.Nu) == value else frozenset()
                while (following := shown(p, value, {**scope, name: current})) != current:
                    current = following
                return current
        return naive.sat(formula if value else f.Not(formula))

    assert names[region.states[0]] in shown(region.formula, region.holds, {})
