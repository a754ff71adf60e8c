"""Semantic tokens, from the grammar's highlighting."""

from __future__ import annotations

from lsprotocol import types

from maudlin.engine.commands.table import SIGNATURES
from maudlin.grammar.editing.highlight import highlight
from maudlin.grammar.editing.quatex import highlight_quatex
from maudlin.lsp.client import Client
from maudlin.lsp.documents.document import Document, Language

# The protocol's type for each kind of piece, in scripts or in QuaTEx.
_TYPES = {
    "comment": "comment", "command": "keyword", "keyword": "keyword", "option": "property",
    "setting": "property", "operator": "operator", "constant": "enumMember", "number": "number",
    "string": "string", "path": "string", "module": "namespace", "definition": "function",
    "proposition": "function", "function": "function", "variable": "variable",
    "parameter": "parameter", "label": "event",
}  # fmt: skip
_NAMES = sorted(set(_TYPES.values()))
LEGEND = types.SemanticTokensLegend(token_types=_NAMES, token_modifiers=["declaration"])


def tokens(client: Client, document: Document, _: object) -> types.SemanticTokens | None:
    """The tokens of a script or a QuaTEx file. Maude files are left to the editor's own mode."""
    if document.language is Language.SCRIPT:
        pieces = highlight(document.text, SIGNATURES)
    elif document.language is Language.QUATEX:
        pieces = highlight_quatex(document.text)
    else:
        return None
    lines, data, last = document.lines, [], types.Position(0, 0)
    for start, end, kind in pieces:
        if kind in _TYPES:
            at = lines.to_client(lines.position(start))
            across = at.character - (last.character if at.line == last.line else 0)
            length = lines.units(document.text[start:end])
            declares = int(kind == "definition")
            data += [at.line - last.line, across, length, _NAMES.index(_TYPES[kind]), declares]
            last = at
    return types.SemanticTokens(data)
