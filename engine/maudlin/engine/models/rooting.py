"""A view of a state space that starts from another state."""

from collections.abc import Sequence

from maudlin.engine.models.explorer import Rewrite
from maudlin.engine.models.space import StateSpace
from maudlin.engine.models.view import View


class Rooted(View):
    """What can be reached from one state of `base`."""

    def __init__(self, base: StateSpace, root: int) -> None:
        super().__init__(base)
        self._numbers: dict[int, int] = {}
        self._number(root)

    def successors(self, state: int) -> list[int]:
        return list(map(self._number, self.base.successors(self.origins[state])))

    def rule_ids(self, state: int, successors: Sequence[int]) -> list[int]:
        origin = self.origins[state]
        return self.base.explorer.rule_ids(origin, self.base.successors(origin))

    def rewrites(self, state: int) -> list[Rewrite]:
        found = self.base.explorer.rewrites(self.origins[state])
        return [rewrite._replace(target=self._number(rewrite.target)) for rewrite in found]

    def _number(self, origin: int) -> int:
        number = self._numbers.setdefault(origin, len(self.origins))
        if number == len(self.origins):
            self.origins.append(origin)
        return number
