"""The one way in which this package compiles a function."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numba.core.event
import numba.extending
import numpy as np

from tneda._kernels.sources import code_digest

# Full fastmath would assume that nothing is NaN or infinite.
FASTMATH = {"contract", "reassoc", "nsz", "arcp"}
OPTIONS: dict[str, Any] = {"fastmath": FASTMATH, "error_model": "numpy", "no_cfunc_wrapper": True}

# Untyped, because kernels call an intrinsic without the first argument that its definition has.
intrinsic: Any = numba.extending.intrinsic

# glibc hands freed megabytes back to the system, and faulting them in again each generation can
# double a run's time. Once it has seen a block of this size freed, it keeps smaller ones.
np.empty(30 << 20, np.uint8)


class _Notice(numba.core.event.Listener):
    """Says once, on a terminal, why the first call is slow."""

    given = False

    def on_start(self, event: Any) -> None:
        ours = str(event.data["dispatcher"].py_func.__module__).startswith("tneda.")
        if ours and not self.given and sys.stderr and sys.stderr.isatty():
            self.given = True
            print("tneda: compiling for this machine, which later runs skip ...", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` with numba on its first call, and keep the code on disk."""
    # numba would keep the old code of a callee, or the old value of a constant, from another file.
    # It names its cache files after the function, so this name retires them on any such edit.
    function.__qualname__ += "_" + _digest(function.__module__)
    compiled: Any = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder: compile in every process instead
        compiled.enable_caching()
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of a kernel. It is compiled only into its callers, with no entry from Python."""
    return numba.extending.register_jitable(forceinline=True, **OPTIONS)(function)


@cache
def _digest(module: str) -> str:
    return code_digest([module])[:8]
