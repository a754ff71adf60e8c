"""Machine code kept on disk between runs. A cache that cannot be used costs time only."""

from __future__ import annotations

import os
from contextlib import suppress
from hashlib import sha256

# Past this, the files that were used longest ago go.
MAX_BYTES = 64 << 20
_DIGEST_BYTES = 32


def read(key: str) -> bytes | None:
    """What was written under the key, unless it is gone or damaged."""
    with suppress(OSError):
        path = _path(key)
        with open(path, "rb") as file:
            digest, content = file.read(_DIGEST_BYTES), file.read()
        if digest == _digest(key, content):
            with suppress(OSError):
                os.utime(path)
            return content
    return None


def write(key: str, content: bytes) -> None:
    with suppress(OSError):
        path = _path(key)
        with open(partial := f"{path}.{os.getpid()}", "wb") as file:
            file.write(_digest(key, content) + content)
        os.replace(partial, path)
        _trim(os.path.dirname(path))


def _digest(key: str, content: bytes) -> bytes:
    return sha256(key.encode() + content).digest()


def _path(key: str) -> str:
    """Raises `OSError` unless the folder is one that only this user can write."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cache = os.environ.get("MAUDLIN_CACHE") or os.path.join(home, "maudlin")
    os.makedirs(folder := os.path.join(cache, "machine-code"), mode=0o700, exist_ok=True)
    status = os.stat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(folder)
    return os.path.join(folder, sha256(key.encode()).hexdigest())


def _trim(folder: str) -> None:
    files = [(entry.stat(), entry.path) for entry in os.scandir(folder)]
    excess = sum(status.st_size for status, _ in files) - MAX_BYTES
    for status, path in sorted(files, key=lambda file: file[0].st_mtime):
        if excess <= 0:
            break
        os.remove(path)
        excess -= status.st_size
