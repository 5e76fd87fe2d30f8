"""Writing files whole or not at all, and the cache of things that can be made again."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from certamen.envs.errors import CertamenError, quoted

_DIGEST_BYTES = hashlib.sha256().digest_size


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes `path`'s place only once it is complete, so a kill or a full disk loses nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a user's file atomically, or say why that cannot be done."""
    try:
        if path.exists() and not path.is_file():
            raise CertamenError(f"cannot write {path}: it is a folder or a device, not a file")
        with replacing(Path(os.path.realpath(path))) as file:  # a link stays a link
            file.write(content)
    except OSError as error:
        raise CertamenError(f"cannot write {path}: {error.strerror}") from error


def read_limited(path: Path, limit: int, refusal: type[CertamenError]) -> bytes:
    """Read a user's file of at most `limit` bytes, or raise `refusal` with the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise refusal(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise refusal(f"cannot read {quoted(str(path))}: {error}") from error
    if len(content) > limit:
        raise refusal(f"{path}: the file is over the limit of {limit:,} bytes")
    return content


def cache_folder() -> Path:
    return Path(os.environ.get("CERTAMEN_CACHE") or user_cache_path("certamen"))


def read_cached(name: str) -> memoryview | None:
    """What `write_cached` stored under `name`, or None if it is missing or damaged."""
    try:
        stored = memoryview((cache_folder() / name).read_bytes())
    except OSError:
        return None
    content = stored[_DIGEST_BYTES:]
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return content if digest.digest() == stored[:_DIGEST_BYTES] else None


def write_cached(name: str, *parts: bytes | memoryview) -> None:
    """Store the parts end to end. A cache that cannot be written only costs time, so that is no error."""
    digest = hashlib.sha256(name.encode())
    for part in parts:
        digest.update(part)
    with suppress(OSError), replacing(cache_folder() / name) as file:
        file.writelines([digest.digest(), *parts])
