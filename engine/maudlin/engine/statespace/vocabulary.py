"""The names that a model offers, as plain data for completion, hover and `show`."""

from typing import NamedTuple

from maudlin.grammar.spans import Span


class Rule(NamedTuple):
    """What a transition is due to: a rule, an opaque strategy, or the end of a strategy."""

    label: str | None
    text: str = ""
    span: Span | None = None
    variables: tuple[str, ...] = ()
    opaque: bool = False
    finished: bool = False  # the unlabelled loop of a strategy that has ended
    stutters: bool = False  # with `finished`: the repetition of a deadlock, which modalities ignore


class Declaration(NamedTuple):
    """An operator, strategy or module. Underscores in an operator's `name` mark its arguments."""

    name: str
    arguments: tuple[str, ...] = ()  # their sorts
    sort: str = ""
    span: Span | None = None
    statements: tuple[str, ...] = ()  # the equations or definitions that give its meaning


class Vocabulary(NamedTuple):
    module: str = ""
    modules: tuple[Declaration, ...] = ()
    propositions: tuple[Declaration, ...] = ()  # the model's operators of sort Prop or Formula
    operators: tuple[Declaration, ...] = ()  # its other operators
    strategies: tuple[Declaration, ...] = ()
    rules: tuple[Rule, ...] = ()
    sorts: tuple[str, ...] = ()
    variables: tuple[Declaration, ...] = ()  # the module's own, which terms may use
