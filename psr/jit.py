"""Decorators that compile a function with numba and release the GIL."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any

lazy from numba import njit


class Kernel:
    """A proxy of the numba dispatcher of `function`, so that numba is imported only on first use.

    Other kernels can call it, because numba finds the dispatcher's attributes on it.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.py_func = function
        self._options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True} | options
        update_wrapper(self, function)

    @cached_property
    def _dispatcher(self) -> Any:
        try:
            return njit(self.py_func, cache=True, **self._options)
        except RuntimeError:  # No cache directory is writable, so each process recompiles.
            return njit(self.py_func, **self._options)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._dispatcher(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._dispatcher, name)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__


def compile_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles with the numba `options` and caches the code on disk."""
    return partial(Kernel, **options)


compile_fastmath = compile_kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
