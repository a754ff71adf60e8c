"""Maudlin's engine. `Session` is the Python API."""

# The names are imported on first use, so that a worker can be started before anything is loaded.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from maudlin.engine.base.results import Result, Status
    from maudlin.engine.session.outcome import Outcome
    from maudlin.engine.session.session import Session
    from maudlin.grammar.spans import MaudlinError

__all__ = ["MaudlinError", "Outcome", "Result", "Session", "Status"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import maudlin.engine.session.session

    return getattr(maudlin.engine.session.session, name)
