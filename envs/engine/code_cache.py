"""Keeps compiled kernels between runs, one checksummed file each.

Numba's own cache watches only the kernel's source file, shares an index between processes, ignores the
bounds-checking switch, trusts damaged files, and fails where it cannot write.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import config, serialize
from numba.core.compiler import CompileResult

from certamen.envs.engine.pipelines import KernelCompiler
from certamen.envs.files import cache_folder, read_cached, write_cached

log = logging.getLogger("certamen.compiling")
"""Gets a record at level INFO before each compilation, for front ends that explain the wait."""


def cached_dispatcher(function: Callable[..., Any], fingerprint: str, **options: Any) -> Any:
    dispatcher = numba.njit(pipeline_class=KernelCompiler, **options)(function)
    dispatcher._cache = _KernelCache(function.__name__, fingerprint)
    return dispatcher


class _KernelCache:
    """The part of Numba's cache interface that a dispatcher calls."""

    def __init__(self, name: str, fingerprint: str) -> None:
        self._name = name
        self._fingerprint = fingerprint
        self.cache_path = str(cache_folder())

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stored = read_cached(self._file(signature, context))
        if stored is None:
            log.info("compiling %s", self._name)
            return None
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            write_cached(self._file(signature, result.target_context), serialize.dumps(result._reduce()))

    def _file(self, signature: Any, context: Any) -> str:
        toolchain = (sys.version, numba.__version__, context.codegen().magic_tuple(), config.BOUNDSCHECK)
        key = hashlib.sha256(repr((self._fingerprint, signature, toolchain)).encode()).hexdigest()[:24]
        return f"kernels/{self._name}-{key}"
