"""How kernels compile. There is no fastmath and no threading, so every CPU rounds alike."""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the code on disk where that is possible."""
    compiled = njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # numba found no writable place for its cache
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small helper that only kernels call, and that melts into them."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own key covers a kernel's file, but no helper or constant from another."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        sources = repr([_OPTIONS, *sorted(set(map(repr, _sources(self._py_func, set()))))])
        return super()._index_key(signature, codegen), hashlib.sha256(sources.encode()).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own would first import all that compiling needs, which takes 0.3 s."""
        rtsys.initialize(context)
        found = None
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
        if found is None:
            _announce()
        return found


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce()


def _sources(used: Any, seen: set[object]) -> Iterator[object]:
    """The files of all that a kernel calls in its own package, and the constants that they read."""
    seen.add(used)
    yield _digest(inspect.getfile(used))
    if inspect.isfunction(used):
        names, package = set(_names(used.__code__)), used.__module__.partition(".")[0]
        modules = [each for name in names if inspect.ismodule(each := used.__globals__.get(name))]
        spaces = [used.__globals__, *(vars(m) for m in modules if m.__name__.startswith(package))]
        for name, value in ((n, space[n]) for space in spaces for n in names & space.keys()):
            if not (callable(value) or inspect.ismodule(value)):
                yield name, value.tobytes() if hasattr(value, "tobytes") else value
            elif getattr(value := inspect.unwrap(value), "__module__", "").startswith(package):
                yield from () if value in seen else _sources(value, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


@cache
def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@cache
def _announce() -> None:
    note = "Compiling for this machine, which takes up to a minute. Later runs reuse the code."
    logging.getLogger("starfold").info(note)
