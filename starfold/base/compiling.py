"""How kernels compile. There is no fastmath and no threading, so every CPU rounds alike."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the code on disk where that is possible."""
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable place for its cache
        return cast(Function, njit(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small helper that only kernels call, and that melts into them."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
