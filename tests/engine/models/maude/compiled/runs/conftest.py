from support.simulation import run  # noqa: F401
