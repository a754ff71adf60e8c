"""What a word means, how its formula is read, and what the answer is."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lsprotocol import types

from maudlin.engine.commands.spec import Option
from maudlin.engine.commands.table import SETTINGS
from maudlin.grammar.editing.kinds import Kind
from maudlin.grammar.formula_syntax.operators import BUILT_INS, OPERATORS, spellings
from maudlin.grammar.quatex_syntax.tree import BUILT_IN_OBSERVATIONS
from maudlin.grammar.spans import Position, Text
from maudlin.lsp.client import Block, Client
from maudlin.lsp.documents.document import Document, Language
from maudlin.lsp.documents.positions import covers
from maudlin.lsp.documents.steps import Step
from maudlin.lsp.documents.worker_queries import READING, Reading
from maudlin.lsp.features.definitions import formulas
from maudlin.lsp.features.meanings import meanings, piece_at, token_at
from maudlin.lsp.features.verdicts import explanation
from maudlin.lsp.scheduling.project import Project

# The rest of a hover is worth more than waiting longer for the model to read the formula.
READING_SECONDS = 1.5
MAX_MEANINGS = 12
_MODALITIES = {
    "<": "DIAMOND",
    ">": "DIAMOND",
    "<.>": "DIAMOND",
    "[": "BOX",
    "]": "BOX",
    "[.]": "BOX",
}
_CODE = {Language.SCRIPT: "maude", Language.MODEL: "maude", Language.QUATEX: "quatex"}


async def hover(
    client: Client, project: Project, document: Document, position: Position
) -> types.Hover | None:
    step, word = document.step_at(position), token_at(document, position)
    found = meanings(project.sources, document, position)[:MAX_MEANINGS]
    source = "\n".join(dict.fromkeys(each.text for each in found if each.text))
    blocks: list[Block] = [(source, _CODE[document.language])] if source else []
    if document.language is Language.QUATEX and word.text in BUILT_IN_OBSERVATIONS:
        blocks.append((BUILT_IN_OBSERVATIONS[word.text], None))
    if step is not None and document.language is Language.SCRIPT:
        word, kind = piece_at(document, step, position)
        after = document.text[document.lines.offset(word.span.end) :]
        if not (word.text in ("<", ">") and after.lstrip()[:1].isdigit()):  # not a bound
            blocks += _own_word(step, word, kind)
    where = document.lines.range(word.span) if word else None
    if step is not None:
        answer = explanation(step)
        blocks += await _reading(project, document, step, position)
        blocks += answer
    return types.Hover(client.markup(blocks), where) if blocks else None


def _own_word(step: Step, word: Text, kind: Kind | None) -> Iterator[Block]:
    """A word of the command language, as opposed to one of the model."""
    spec = step.spec
    if spec is None:
        return
    if kind is Kind.COMMAND:
        yield f"`{spec.synopsis}`: {spec.summary}", None
        if spec.description and step.verdict is None:
            yield spec.description, None
    elif kind is Kind.OPTION:
        yield from (_option(option) for option in spec.options if word.text in option.spellings)
    elif kind is Kind.SETTING and word.text in SETTINGS:
        yield _option(SETTINGS[word.text])
    elif kind is Kind.KEYWORD and word.text in BUILT_INS:
        yield f"`{word}`: {BUILT_INS[word.text]}", None
    elif kind is Kind.OPERATOR:
        name = spellings(True).get(word.text) or _MODALITIES.get(word.text)
        if (operator := OPERATORS.get(name or "")) is not None:
            yield f"`{operator.usage}` ({operator.name}): {operator.meaning}", None


def _option(option: Option[Any]) -> Block:
    usage = f"--{option.name} {option.usage}".strip()
    return f"`{usage}`: {option.summary}", None


async def _reading(
    project: Project, document: Document, step: Step, position: Position
) -> list[Block]:
    under = [formula for formula in formulas(step.command) if covers(formula.span, position)]
    if not under or step.question is None or step.setup:
        return []
    with suppress(TimeoutError):
        async with asyncio.timeout(READING_SECONDS):
            reading = await project.analyser(document).inquire(step.context, READING, under[0])
        if isinstance(reading, Reading):
            return [(f"{reading.logic}, read as:", None), (reading.grouped, "maudlin")]
    return []
