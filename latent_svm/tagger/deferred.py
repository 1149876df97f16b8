"""A part of a fit that is computed on first use, since many fits are only ever scored."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Deferred(Generic[T]):
    """It holds a value, or else a `job` that gives one. A pickle of it holds only the value."""

    def __init__(self, value: T | None = None, job: Callable[[], T] | None = None) -> None:
        self._value, self._job = value, job

    def get(self) -> T:
        if job := self._job:
            self._value, self._job = job(), None
        assert self._value is not None
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get(),)
