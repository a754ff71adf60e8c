"""How a command asks for a new worker process."""


class NeedsFreshWorker(Exception):
    """Maude cannot unload anything, so the task must run again in a new process."""
