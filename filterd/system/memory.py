"""Keeps glibc from holding on to freed memory. Other C libraries lack these calls, and do not need them."""

import ctypes
import gc

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Otherwise threads get heaps of their own, and each stays as large as it ever was."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    gc.collect()
    if malloc_trim := getattr(_LIBC, "malloc_trim", None):
        malloc_trim(0)
