"""Per-process values. A fork does not copy their threads, so a child must not use or free them."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakSet

_Value = TypeVar("_Value")


class ProcessLocal(Generic[_Value]):
    """Holds one result of `create_value` per process: created now, and on first use in a child."""

    def __init__(self, create_value: Callable[[], _Value]) -> None:
        self._create_value = create_value
        self._value: _Value | None = create_value()
        self._lock = threading.Lock()
        _process_locals.add(self)

    def has_value(self) -> bool:
        """Return whether this process has created its value."""
        return self._value is not None

    def get_value(self) -> _Value:
        """Return this process's value, creating it if necessary."""
        with self._lock:
            if self._value is None:
                self._value = self._create_value()
            return self._value

    def _discard_inherited_value(self) -> None:
        _leak_object(self._value)
        self._value, self._lock = None, threading.Lock()


_process_locals: WeakSet[ProcessLocal[Any]] = WeakSet()
_thread_owners: WeakSet[object] = WeakSet()


def leak_after_fork(thread_owner: object) -> None:
    """Never destroy `thread_owner` in a forked child, even if it is garbage at the fork.

    A native destructor that joins the parent's threads would hang or crash.
    """
    _thread_owners.add(thread_owner)


def _leak_object(value: object) -> None:
    import ctypes

    # A reference from a module's variable would be released at interpreter exit.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


def _reset_after_fork() -> None:
    for thread_owner in list(_thread_owners):
        _leak_object(thread_owner)
    for process_local in list(_process_locals):
        process_local._discard_inherited_value()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
