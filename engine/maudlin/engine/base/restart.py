"""How a command asks to be run again."""


class NeedsFreshWorker(Exception):
    """Maude cannot unload anything, so the task must run again in a new process."""


class NeedsOtherExplorer(Exception):
    """The command must run again, as its states are numbered by an explorer that is giving way.

    The argument, if there is one, says why the compiled explorer cannot go on.
    """

    is_bug = False

    @property
    def reason(self) -> str | None:
        return str(self) or None
