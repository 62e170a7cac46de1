"""A property that is worked out once for each object."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """As `functools.cached_property`, which in Python 3.11 lets only one thread at a time work on any object."""

    def __init__(self, work: Callable[[Any], T]) -> None:
        self.work = work

    def __get__(self, owner: Any, _: type | None = None) -> T:
        value = vars(owner)[self.work.__name__] = self.work(owner)
        return value
