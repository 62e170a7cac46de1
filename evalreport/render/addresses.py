"""The address of a view in the HTML report: what follows the # in its URL."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from evalreport.result import Slice

Place = tuple[str, str, Slice | None, str | None]  # of a value: its model, metric, slice and class


def address(model: str, metric: str | None = None, slice: Slice | None = None, cls: str | None = None) -> str:
    """model=new&metric=recall&slice.region=north. It holds names, so it also fits the next run's report."""
    chosen = urlencode({"model": model, "metric": metric} if metric else {"model": model})
    return f"{chosen}&{scope}" if (scope := scope_address(slice, cls)) else chosen


def place_of(row: Mapping[str, Any]) -> Place:
    """Of an estimate, a comparison or a gate."""
    return row["model"], row["metric"], row["slice"], row["class"]


def address_of(row: Mapping[str, Any]) -> str:
    return address(*place_of(row))


def scope_address(slice: Slice | None, cls: str | None) -> str:
    """The part that names the rows; empty for all of them."""
    pairs = [("blank", name) if value is None else (f"slice.{name}", value) for name, value in (slice or {}).items()]
    return urlencode(pairs if cls is None else [*pairs, ("class", cls)])
