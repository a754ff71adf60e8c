"""The step and time bounds of a formula: whether they are valid, and how far they reach."""

from __future__ import annotations

from maudlin.engine.algorithms.formulas.fragments import is_state_formula
from maudlin.engine.algorithms.formulas.paths import After, Both, Either, Now, Path, normal
from maudlin.grammar import formulas as f
from maudlin.grammar.spans import MaudlinError


def validate(formula: f.Formula, continuous: bool) -> None:
    """Raises if the formula has no meaning in a discrete or in a `continuous` Markov model."""
    for part in f.subformulas(formula):
        match part:
            case f.Modality() | f.Fixpoint():
                raise MaudlinError("the μ-calculus has no probabilities: use `check`", part.span)
            case f.ForAll(operand) | f.Exists(operand) if continuous and is_timed(operand):
                raise MaudlinError(
                    "in a CTMC a bound is a time, which `A` and `E` know nothing of; "
                    "use `P >= 1` or `P > 0`",
                    part.span,
                )
        if not continuous:
            require_whole_steps(part)


def require_whole_steps(part: f.Formula) -> None:
    """Refuses a fraction in the operator's own bound."""
    bound = part.bound if isinstance(part, f.BoundedUnary | f.BoundedBinary) else None
    if bound is not None and any(end and end.denominator != 1 for end in bound[:2]):
        raise MaudlinError(
            "this bound counts steps, so it must be a whole number; "
            "it is a time only under a `ctmc-` method",
            part.span,
        )


def is_timed(formula: f.Formula) -> bool:
    """Whether a path formula has a bound outside its state subformulas."""
    if is_state_formula(formula):
        return False
    bounded = isinstance(formula, f.BoundedUnary | f.BoundedBinary) and formula.bound is not None
    return bounded or any(map(is_timed, f.children(formula)))


def horizon(formula: f.Formula, continuous: bool) -> int | None:
    """How many steps of a run decide the formula, or None if no number is enough."""
    return None if continuous and is_timed(formula) else _ahead(normal(formula), continuous)


def _ahead(path: Path, continuous: bool) -> int | None:
    steps: int | None = 0
    if isinstance(path, Now):
        steps = int(isinstance(path.formula, f.Deadlock | f.Enabled))
        parts = [horizon(part, continuous) for part in f.children(path.formula)]
    else:
        if not isinstance(path, Both | Either):
            steps = path.steps if isinstance(path, After) else path.limit
        parts = [_ahead(path.left, continuous), _ahead(path.right, continuous)]
    known = [part for part in parts if part is not None]
    return None if steps is None or len(known) < len(parts) else steps + max(known, default=0)
