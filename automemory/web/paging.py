"""Cuts a long list into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

PAGE_SIZE = 25
_T = TypeVar("_T")


@dataclass(frozen=True)
class Page(Generic[_T]):
    """One page of a list. The macro `pager` shows the links to its neighbours."""

    rows: Sequence[_T]
    number: int  # from 1
    total: int  # the rows of all pages
    size: int = PAGE_SIZE

    @property
    def last(self) -> int:
        """The number of the last page."""
        return max(1, ceil(self.total / self.size))


def page_of(rows: Sequence[_T], number: int, size: int = PAGE_SIZE) -> Page[_T]:
    """The page with this number, or the nearest that exists."""
    last = ceil(len(rows) / size)
    number = max(1, min(number, last))
    start = (number - 1) * size
    return Page(rows[start : start + size], number, len(rows), size)
