"""The names of other checkers, and of their languages."""

from maudlin.engine.commands import values
from maudlin.engine.commands.spec import Option
from maudlin.grammar.spans import Text

EXPORT_LANGUAGES = ("nusmv", "spin", "prism", "jani")
EXPORT_EXTENSIONS = {
    ".smv": "nusmv",
    ".pml": "spin",
    ".jani": "jani",
    **dict.fromkeys((".pm", ".prism", ".sm", ".nm"), "prism"),
}
BACKENDS = ("builtin", "maude", "spot", "pymc", "spin", "nusmv", "ltsmin", "storm", "prism", "all")


def _read_backends(value: Text) -> tuple[Text, ...]:
    names = values.names(value) or (value,)
    for name in names:
        values.one_of(*BACKENDS)(name)
    return names


BACKEND: Option[tuple[Text, ...]] = Option(
    "backend",
    "The checkers to use, in order of preference; `all` compares those that apply.",
    _read_backends,
    (),
    placeholder="LIST",
    choices=BACKENDS,
    aliases=("--backends",),
)
