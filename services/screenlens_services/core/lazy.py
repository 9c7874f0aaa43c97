"""Lazy initialisation, so that a command pays only for the set-up that it uses."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Lazy(Generic[_Value]):
    """A value that `factory` creates once, on first use. Thread-safe."""

    def __init__(self, factory: Callable[[], _Value]) -> None:
        self._factory = factory
        self._lock = threading.Lock()
        self._values: list[_Value] = []

    def is_initialized(self) -> bool:
        """Return whether the value has been created."""
        return bool(self._values)

    def get(self) -> _Value:
        """Return the value, creating it if necessary. If that fails, the next call retries."""
        with self._lock:
            if not self._values:
                self._values.append(self._factory())
                del self._factory  # Release what it references, such as a model file's bytes.
            return self._values[0]
