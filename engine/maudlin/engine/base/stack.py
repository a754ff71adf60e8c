"""The limit on this process's stack, which the processes that it starts inherit."""

import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def set_stack_limit(size: int) -> None:
    """Sets it as near to `size` bytes as the hard limit allows. A refusal leaves it as it was."""
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    allowed = size if hard == resource.RLIM_INFINITY else min(size, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_STACK, (allowed, hard))


@contextmanager
def stack_limit(size: int) -> Iterator[None]:
    """As `set_stack_limit`, for the length of a block."""
    before = resource.getrlimit(resource.RLIMIT_STACK)[0]
    set_stack_limit(size)
    try:
        yield
    finally:
        set_stack_limit(before)
