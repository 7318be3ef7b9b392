"""Compile kernels with Numba, and cache them on disk without ever loading a stale one."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, config

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels, where they give plain machine numbers. Numba compiles a function anew for each type of
# argument, so indices are passed as int64; and one float64 would widen a whole float32 expression.
int64 = cast(Callable[[Any], int], np.int64)
float32 = cast(Callable[[Any], float], np.float32)
float64 = cast(Callable[[Any], float], np.float64)

# Reordering sums lets loops use vector instructions. Infinities keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_jit: Callable[..., Any] = partial(numba.njit, fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True)
_IMPORT = re.compile(r"^from (dlorg\.optimizer\.[\w.]+) import", re.MULTILINE)
_config: Any = config  # its names are made when it is imported
_choosing_locators = Lock()


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL. Import its callees as `from dlorg.optimizer.MODULE import NAME`."""
    return _cached(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays, which is slow in hot loops."""
    return _cached(function, _nrt=False)


def inner(function: Function) -> Function:
    """A lean function that only kernels call. It is cached as part of them, and compiles sooner with no wrapper."""
    return _jit(_nrt=False, no_cpython_wrapper=True)(function)


class _StampsImports:
    """Numba stamps a cache with the function's own file, and so would miss edits to what it inlined from others."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._module = function.__module__

    def get_source_stamp(self) -> str:
        return _source_digest(self._module)

    def get_disambiguator(self) -> str:
        """Name the files after the stamp, since Numba cannot even open a stale index that names a renamed type."""
        return self.get_source_stamp()[:12]


class GivenFolder(_StampsImports, caching.UserProvidedCacheLocator):
    """The cache is in `NUMBA_CACHE_DIR`."""


class BesideSource(_StampsImports, caching.InTreeCacheLocator):
    """The cache is in `__pycache__`."""


class InHome(_StampsImports, caching.UserWideCacheLocator):
    """The cache is in the user's cache folder."""


def _cached(function: Function, **options: bool) -> Function:
    """Compile a function with a cache in the first place that can be written to, or else with none."""
    with _choosing_locators:
        usual = _config.CACHE_LOCATOR_CLASSES
        locators = (GivenFolder, BesideSource, InHome)
        _config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{locator.__name__}" for locator in locators)
        try:
            return _jit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba found no such place
            return _jit(nogil=True, **options)(function)
        finally:
            _config.CACHE_LOCATOR_CLASSES = usual


@cache
def _source_digest(module: str) -> str:
    """A digest of the module's source and of every optimizer module that it imports, however indirectly."""
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = [_source_digest(name) for name in _IMPORT.findall(source)]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()
