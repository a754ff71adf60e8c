"""The `red modelCheck(…)` commands of a Maude file, as Maudlin's commands. Needs no worker."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from maudlin.engine.base.files import Files
from maudlin.engine.models.maude.loading.lexer import Tokens
from maudlin.engine.models.maude.loading.model_checks import ModelCheck, may_load, model_checks
from maudlin.engine.models.maude.loading.scanner import CURRENT_MODULE, Source, named_module, scan
from maudlin.engine.session.outcome import Outcome
from maudlin.engine.session.runner import CommandRunner
from maudlin.grammar.commands import Command, OptionUse
from maudlin.grammar.spans import MaudlinError, Message, Text

MAX_CAUSES = 3


class EmbeddedCheck(NamedTuple):
    """One `red modelCheck(…)`, as commands that set up an empty context and end with a `check`.

    `overlay` is the file's text up to that point, which the commands must see in place of the file.
    It is None unless later text could change the module, or a module comes after `eof`.
    """

    commands: tuple[Command, ...]
    overlay: str | None = None

    @property
    def check(self) -> Command:
        return self.commands[-1]


def find_checks(text: str, path: str) -> list[EmbeddedCheck]:
    """The checks in the Maude file at the absolute `path`, those after `eof` included."""
    if "modelCheck" not in text:
        return []
    source = scan(text, path)
    numbers = {item.span: number for number, item in enumerate(source.items)}
    checks = []
    for found in model_checks(source):
        item = source.items[numbers[found.span]]
        commands = _commands(found, source.tokens.text(item.first, item.stop))
        checks.append(EmbeddedCheck(commands, _overlay(source, numbers[found.span], found.module)))
    return checks


def run_check(session: CommandRunner, check: EmbeddedCheck, dry: bool = False) -> Outcome:
    """The outcome of the `check`, or the error before it. The context is kept as it was."""
    context, overlays = session.context, session.overlays
    if check.overlay is not None:
        session.overlays = {**overlays, check.check.text.file: check.overlay}
    try:
        outcomes = list(session.run_commands(check.commands, dry=dry))
    finally:
        session.context, session.overlays = context, overlays
    error = outcomes[-1].error
    if error is not None and not error.related:
        # A name is often unknown because of what went wrong in loading.
        causes = (w for w in outcomes[0].result.warnings if w.span != error.span)
        error = error._replace(related=tuple(islice(causes, MAX_CAUSES)))
    return outcomes[-1]._replace(command=check.check, error=error)


def run_checks(session: CommandRunner, path: str) -> Iterator[Outcome]:
    """Runs each check of the file at the absolute `path`; as in Maude, an error stops no other."""
    text = Files(session.overlays).read(path)
    if not (checks := find_checks(text, path)):
        raise _nothing_to_check(scan(text, path))
    errors, skipped = set(), tuple(_skipped_checks(scan(text, path)))
    for check in checks:
        outcome = run_check(session, check)
        if error := outcome.error:
            if (cause := (error.message, error.related or error.span)) in errors:
                again = Message("not checked, for the same reason", check.check.text.span)
                outcome = outcome._replace(error=again)
            errors.add(cause)
        if skipped:
            result = replace(outcome.result, warnings=(*skipped, *outcome.result.warnings))
            outcome, skipped = outcome._replace(result=result), ()
        yield outcome
        if outcome.interrupted:
            return


def _skipped_checks(source: Source) -> Iterator[Message]:
    for item in source.items:
        if item.skipped and "modelCheck" in source.tokens.words[item.first : item.stop]:
            problem = f"`{item.keyword}` begins no command, so this `modelCheck` is skipped"
            yield Message(problem, item.span)


def _nothing_to_check(source: Source) -> MaudlinError:
    tokens, items = source
    problem = f"{os.path.basename(tokens.source.file)} has no `red modelCheck(…)` command"
    for item in items:
        if item.wrapped and item.keyword in ("tmod", "tomod", "mc", "mc-tctl"):
            return MaudlinError(
                f"{problem}: `{item.keyword}` belongs to Real-Time Maude, which Maudlin does not"
                " run; write the model in core Maude, with a tick rule that picks its own step",
                tokens.span(item.first),
            )
    if commented := re.search(r"\bred(uce)?\s[^\n]*modelCheck\b", tokens.source.text):
        return MaudlinError(
            f"{problem} outside comments; take it out of its comment, or use `maudlin check`",
            tokens.between(*commented.span()),
        )
    return MaudlinError(
        f"{problem}; `maudlin check` takes a formula, and `maudlin run --load` loads a file"
        " before the one that has the commands"
    )


def _commands(found: ModelCheck, whole: Text) -> tuple[Command, ...]:
    whole = _without_comments(whole)

    def placed(text: str) -> Text:
        return Text(text, whole.file, whole.start)

    options = []
    if found.opaque:
        names = " ".join(name.text for name in found.opaque)
        options.append(OptionUse(placed("--opaque"), replace(found.opaque[0], text=names)))
    if not found.biased:
        options.append(OptionUse(placed("--full-matchrew"), placed("")))
    # In braces the formula is one Maude term, so it is read just as Maude reads it.
    formula = _without_comments(found.formula)
    if not found.quantified:
        start = formula.start._replace(column=formula.start.column - 1)
        formula = Text(f"{{{formula}}}", whole.file, start)
    steps = [
        ("load", placed(f'"{whole.file}"')),
        ("module", found.module or placed(CURRENT_MODULE)),
        ("init", _without_comments(found.initial)),
        ("strategy", found.strategy),
    ]
    return (
        *(Command(whole, placed(name), argument) for name, argument in steps if argument),
        Command(whole, placed("check"), formula, tuple(options)),
    )


def _without_comments(text: Text) -> Text:
    """Replaces comments by spaces, which keeps every position."""
    tokens, kept = Tokens(text), list(re.sub(r"[^\n]", " ", text.text))
    for start, word in zip(tokens.starts, tokens.words, strict=True):
        kept[start : start + len(word)] = word
    return replace(text, text="".join(kept))


def _overlay(source: Source, number: int, module: Text | None) -> str | None:
    """The text up to item `number`, or None if the whole file gives the same module.

    `eof` is left out. So is any `load` after it: such a line is a note of how to load the file.
    """
    tokens, items = source
    end = next((n for n, item in enumerate(items) if item.kind == "eof"), len(items))
    loading = {n for n, item in enumerate(items) if may_load(tokens, item)}
    declaring = [
        n
        for n, item in enumerate(items)
        if item.kind == "module" or n in loading or (module is None and named_module(tokens, item))
    ]
    earlier = {items[n].name for n in declaring if n < number}
    hidden = any(end < n < number and items[n].kind == "module" for n in declaring)
    changed = any(
        module is None or n in loading or items[n].name in earlier
        for n in declaring
        if number < n < end
    )
    if not hidden and not changed:
        return None
    # Checks with no declaration between them share one text, and so one worker.
    last = max((n for n in declaring if n < number), default=-1)
    text = tokens.source.text[: tokens.starts[items[last + 1].first - items[last + 1].wrapped]]
    for n, item in enumerate(items[: last + 1]):
        if item.kind == "eof" or (item.kind == "load" and n > end):
            start, stop = tokens.starts[item.first], tokens.end(item.stop - 1)
            text = text[:start] + " " * (stop - start) + text[stop:]
    return text
