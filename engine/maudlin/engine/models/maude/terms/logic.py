"""The operators of SATISFACTION and LTL in a module, and conversion of its Formula terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial, reduce

import maude

from maudlin.engine.algorithms.formulas.paths import balanced, definition
from maudlin.engine.models.maude.runtime import Kind, Module, Symbol, Term, operator_hooks
from maudlin.engine.models.maude.terms.parsing import kind_of
from maudlin.grammar import formulas as f
from maudlin.grammar.spans import MaudlinError, Span

MAX_EXPANSION = 200_000
MAX_LEVELS = 2_000
_MOST_OPERATORS = f"{MAX_EXPANSION:,} operators"
_LONG_CHAIN = 32

# The constructors of LTL, with the hooks by which `modelCheck` knows them after a renaming.
_CONSTRUCTORS: dict[str, tuple[str, int, Callable[..., f.Formula]]] = {
    "True": ("trueSymbol", 0, lambda span: f.Constant(True, span=span)),
    "False": ("falseSymbol", 0, lambda span: f.Constant(False, span=span)),
    "~_": ("notSymbol", 1, f.Not),
    "O_": ("nextSymbol", 1, f.Next),
    "_/\\_": ("andSymbol", 2, f.And),
    "_\\/_": ("orSymbol", 2, f.Or),
    "_U_": ("untilSymbol", 2, f.Until),
    "_R_": ("releaseSymbol", 2, f.Release),
}
_DERIVED = frozenset(
    ("_->_", "_<->_", "<>_", "`[`]_", "[]_", "_W_", "_|->_", "_=>_", "_<=>_"),
)


class LogicSignature:
    """A module may have the LTL operators and `|=`, only `|=`, or neither."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._named: dict[str, list[Symbol]] = {}
        for symbol in module.getSymbols():
            self._named.setdefault(str(symbol), []).append(symbol)
        self._hooks: dict[str, Symbol] = {}
        for checker in self._named.get("modelCheck", ()):
            if checker.hasAttr(maude.OP_SPECIAL):
                self._hooks |= operator_hooks(checker)
        self.satisfactions = [s for s in self._named.get("_|=_", ()) if s.arity() == 2]
        if "satisfiesSymbol" in self._hooks:
            self.satisfactions.insert(0, self._hooks["satisfiesSymbol"])
        # `|=`, `true` and `false`, by the addresses of a state's and a proposition's top symbols.
        self.satisfaction_by_symbols: dict[tuple[int, int], tuple[Symbol, Term, Term]] = {}
        self.prop_sort = module.findSort("Prop")
        self.formula_sort = module.findSort("Formula")
        self._constructors: dict[int, Callable[..., f.Formula]] = {}
        self._formula_kind: Kind | None = None
        for name, (hook, arity, build) in _CONSTRUCTORS.items():
            if symbol := self._hooks.get(hook) or self._of_ltl(name, arity):
                self._constructors[int(symbol.this)] = build
                self._formula_kind = symbol.getRangeSort().kind()

    def _of_ltl(self, name: str, arity: int) -> Symbol | None:
        if self.formula_sort is None or "_|->_" not in self._named:
            return None
        kind = self.formula_sort.kind()
        return self.module.findSymbol(name, [kind] * arity, kind)

    @cached_property
    def kinds(self) -> list[Kind]:
        """The kinds of propositions and formulas."""
        kinds = [symbol.domainKind(1) for symbol in self.satisfactions]
        if self.prop_sort is not None and any(self.prop_sort.kind().equal(k) for k in kinds):
            kinds = [self.prop_sort.kind()]
        kinds += [self._formula_kind] if self._formula_kind else []
        return list({int(kind.this): kind for kind in kinds}.values())

    def is_operator(self, symbol: Symbol) -> bool:
        """Whether it is one of the LTL module's own, under its usual name."""
        if self._formula_kind is None or not symbol.getRangeSort().kind().equal(self._formula_kind):
            return False
        name = str(symbol)
        if name in _DERIVED:
            return all(
                symbol.domainKind(i).equal(self._formula_kind) for i in range(symbol.arity())
            )
        return name in _CONSTRUCTORS and int(symbol.this) in self._constructors

    def satisfaction(self, state: Term, proposition: Term) -> Symbol | None:
        for symbol in self.satisfactions:
            if symbol.domainKind(0).equal(kind_of(state)) and symbol.domainKind(1).equal(
                kind_of(proposition)
            ):
                return symbol
        return None

    @cached_property
    def equations(self) -> dict[int, list[Term]]:
        """By a symbol's address, the equations for it and for `|=` with it on the right."""
        satisfactions = {int(symbol.this) for symbol in self.satisfactions}
        found: dict[int, list[Term]] = {}
        for equation in self.module.getEquations():
            left = equation.getLhs()
            if int(left.symbol().this) in satisfactions:
                left = list(left.copy().arguments())[-1]
            found.setdefault(int(left.symbol().this), []).append(equation)
        return found

    def is_proposition(self, term: Term) -> bool:
        """Whether a reduced term is a proposition, and not a formula that failed to expand."""
        if self.prop_sort is None or not kind_of(term).equal(self.prop_sort.kind()):
            return any(kind_of(term).equal(s.domainKind(1)) for s in self.satisfactions)
        return bool(term.getSort().leq(self.prop_sort)) or any(
            self.satisfaction_in(equation.getLhs())
            for equation in self.equations.get(int(term.symbol().this), ())
        )

    def lacks_equations(self, proposition: Term) -> bool:
        """Whether no equation for `|=` has its operator, or a variable, on the right."""
        lefts = (equations[0].getLhs() for equations in self.equations.values())
        return int(proposition.symbol().this) not in self.equations and not any(
            self.satisfaction_in(left) and list(left.copy().arguments())[-1].isVariable()
            for left in lefts
        )

    def satisfaction_in(self, term: Term) -> bool:
        return any(map(term.symbol().equal, self.satisfactions))

    def term(self, formula: f.Formula, leaf: Callable[[f.Proposition], Term | None]) -> Term | None:
        """The term for an LTL formula without bounds, or None if `modelCheck` cannot take it."""
        if "satisfiesSymbol" not in self._hooks:
            return None
        match formula:
            case f.Proposition():
                return leaf(formula)
            case f.Constant(value):
                return self._hooks["trueSymbol" if value else "falseSymbol"].makeTerm([])
            case f.Deadlock() | f.Enabled():
                return None
        for hook, _, build in _CONSTRUCTORS.values():
            if build is type(formula):
                operands = [self.term(child, leaf) for child in f.children(formula)]
                whole = all(operand is not None for operand in operands)
                return self._hooks[hook].makeTerm(operands) if whole else None
        return self.term(definition(formula), leaf)

    def formula(self, term: Term, leaf: Callable[[Term], f.Formula], span: Span) -> f.Formula:
        """The tree of a reduced term. Maude has turned `<>` and `[]` into `U` and `R`."""
        size = 0

        def tree(term: Term, depth: int) -> f.Formula:
            nonlocal size
            build = self._constructors.get(int(term.symbol().this))
            is_chain = build in (f.And, f.Or)
            parts = _chain(term) if is_chain else list(term.arguments()) if build else []
            if (size := size + max(1, len(parts) - 1)) > MAX_EXPANSION or depth > MAX_LEVELS:
                limit = f"{MAX_LEVELS:,} levels" if depth > MAX_LEVELS else _MOST_OPERATORS
                raise MaudlinError(f"this expands to more than the limit of {limit}", span)
            if build is None:
                return leaf(term)
            operands = [tree(part, depth + 1) for part in parts]
            if is_chain:  # A short one leans to the left, as when it is typed.
                join = partial(build, span=span)
                return balanced(join, operands) if parts[_LONG_CHAIN:] else reduce(join, operands)
            if build is f.Until and operands[0] == f.TRUE:
                return f.Eventually(operands[1], span=span)
            if build is f.Release and operands[0] == f.FALSE:
                return f.Always(operands[1], span=span)
            return build(*operands, span=span)

        return tree(term, 0)


def _chain(term: Term) -> list[Term]:
    """The operands of nested uses of the term's operator, or enough of them to pass the limit."""
    operands: list[Term] = []
    pending, symbol = [term], term.symbol()
    while pending and len(operands) <= MAX_EXPANSION + 1:
        if (part := pending.pop()).symbol().equal(symbol):
            pending += reversed(list(part.arguments()))
        else:
            operands.append(part)
    return operands
