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
BACKENDS = ("builtin", "maude", "spot", "pymc", "spin", "storm", "all")
# Maudlin does not run these, but writes a model that they read.
EXPORTS_FOR = {"nusmv": "FILE.smv", "ltsmin": "FILE.pml", "prism": "FILE.pm"}


def _read_backends(value: Text) -> tuple[Text, ...]:
    names = values.names(value) or (value,)
    for name in names:
        if name.text not in EXPORTS_FOR:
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
