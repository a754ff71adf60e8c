from support.simulation import run, shared_session  # noqa: F401
