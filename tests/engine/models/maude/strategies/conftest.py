from functools import partial
from pathlib import Path

import pytest

from maudlin.engine.base.files import Files
from maudlin.engine.models.maude.loading.library import Library
from maudlin.engine.models.maude.strategies.markov import markov_space
from maudlin.engine.models.maude.strategies.spaces import controlled_space
from maudlin.engine.statespace.control import Control
from maudlin.engine.statespace.space import StateSpace
from maudlin.grammar.spans import Text

MODELS = Path(__file__).with_name("models.maude")


class Bench:
    """One module of `models.maude`, or of a file loaded after it, in this process."""

    def __init__(self, library, name, *later):
        paths = [Text(str(path)) for path in (MODELS, *later)]
        self.model = library.model(paths, Text(name), None, False)

    def space(self, initial, strategy, build=controlled_space, compiled=False, **control):
        def uncached(key, make):
            return StateSpace(make())

        if compiled:
            build = partial(build, selected=lambda own: StateSpace(own.explorer.select("compiled")))
        if "opaque" in control:
            control["opaque"] = tuple(map(Text, control["opaque"]))
        return build(self.model, Text(initial), Text(strategy), Control(**control), uncached)

    def markov(self, initial, strategy, **control):
        return self.space(initial, strategy, markov_space, **control)

    def term(self, text):
        return self.model.initial_term(Text(text))

    def srewrite(self, initial, strategy):
        expression = self.model.parse_strategy(Text(strategy))
        return {str(term) for term, _ in self.term(initial).srewrite(expression)}


@pytest.fixture(scope="session")
def bench():
    library = Library(Files())
    library.load([Text(str(MODELS))])
    return lambda *where: Bench(library, *where)
