"""Giving each step its context, by going down a document as a session would."""

from __future__ import annotations

from dataclasses import replace

from maudlin.engine.base.results import Status
from maudlin.engine.checking.logic.definitions import Definition
from maudlin.engine.commands.context import Context, PastQuery
from maudlin.engine.commands.spec import CommandSpec, Effect
from maudlin.grammar.commands import Slot
from maudlin.lsp.documents.answers import Memory, Question
from maudlin.lsp.documents.relocation import texts_in
from maudlin.lsp.documents.steps import ANALYSIS, Step, recall

# A command whose argument is one of these sees only the definitions that it names.
_FORMULA_SLOTS = (Slot.FORMULA, Slot.FORMULA_PAIR, Slot.QUERY)
_EMPTY = Context()


class Walk:
    """Uses remembered answers alone. Each step is entered, and then left.

    A step that meets the very same context object as last time is not looked at again, so that a
    keystroke costs little. That is why the last check is kept apart from the context.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._context = _EMPTY
        self._last_check: PastQuery | None = None
        self._written_check: PastQuery | None = None  # the same, but with any `--for`
        self._known = self._last_check_known = True
        self._blocker: Step | None = None
        self._ignored = self._unchanged = False

    def enter(self, step: Step) -> None:
        """Fills in the step. If that leaves it a question and no analysis, a worker must tell."""
        spec, context = step.spec, self._context
        known = self._known
        step.last_check = self._written_check
        if step.uses_last_check:
            context = replace(context, last_check=self._last_check)
            known = known and self._last_check_known
        self._unchanged = (
            known
            and step.analysis is not None
            and step.context is context
            and (step.blocker, step.ignored) == (self._blocker, self._ignored)
            and step.generation == self._memory.generation
        )
        if self._unchanged:
            return
        step.go_stale()
        step.blocker, step.ignored = self._blocker, self._ignored
        if known or not step.context.files:
            step.context = context
        if known and not step.ignored:
            whole = whole_question(step)
            step.question, step.generation = _narrowed(whole, spec), self._memory.generation
            step.analysis = recall(self._memory, ANALYSIS, step.question)
            step.analysis = step.analysis or recall(self._memory, ANALYSIS, whole)
            step.recall_verdict(self._memory)

    def leave(self, step: Step) -> None:
        if step.setup:
            return  # in a Maude file, each check stands alone
        if step.analysis is None:
            if step.effect is Effect.QUERY:
                self._last_check_known = False
            elif not step.ignored:
                self._known = False
            step.after = self._context if self._known or not step.after.files else step.after
            return
        finding, outcome = step.analysis.finding, step.analysis.outcome
        changes = dict(step.analysis.changes)
        if finding.is_check or "last_check" in changes:
            own = PastQuery(self._context, step.command)
            self._last_check, self._last_check_known = changes.pop("last_check", own), True
            self._written_check = own if step.effect is Effect.QUERY else self._last_check
        if changes:
            self._context = step.after if self._unchanged else replace(self._context, **changes)
        # Some commands that show something also move the current state.
        if step.effect in (Effect.SETUP, Effect.DISPLAY) and outcome.status is Status.ERROR:
            self._blocker = self._blocker or step
            self._ignored |= step.spec is not None and step.spec.selects_model
        self._ignored |= outcome.quits
        step.after = self._context


def whole_question(step: Step) -> Question:
    """An error is kept under this, since its suggestions come from every definition."""
    return Question(step.command, step.context, step.setup, step.excerpt, step.context.last_check)


def _narrowed(question: Question, spec: CommandSpec | None) -> Question:
    """Without the definitions that it cannot be using, so that editing them leaves it alone."""
    context = question.context
    if spec is None or spec.argument not in _FORMULA_SLOTS or spec.effect is not Effect.QUERY:
        return question
    if not context.definitions:
        return question
    others = (context.fairness, context.settings, context.method, question.command.text)
    mentioned = " ".join(text.text for text in texts_in(others))
    used: list[Definition] = []
    for definition in reversed(context.definitions):
        if definition.name.text in mentioned:
            used.append(definition)
            mentioned += f" {definition.body}"
    return question._replace(context=replace(context, definitions=tuple(reversed(used))))
