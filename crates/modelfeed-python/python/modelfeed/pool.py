"""The memory of large outputs, kept for the next call.

An output's memory comes here when the last array, tensor or view of it is gone.
"""

from . import _native

__all__ = ["held", "limit", "set_limit"]


def limit() -> int:
    """The most bytes that the pool holds: 512 MiB unless set. Outputs in use do not count."""
    return _native.pool_limit()


def set_limit(limit: int) -> None:
    """Sets this process's limit in bytes, and frees what is held beyond it. 0 switches it off."""
    _native.set_pool_limit(limit)


def held() -> int:
    """The bytes that the pool holds now."""
    return _native.pool_held()
