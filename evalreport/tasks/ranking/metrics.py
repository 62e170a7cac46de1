"""Metrics of ranked lists, as trec_eval defines them. Each is the mean of a value for each query."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalreport.metrics.metric import Metric, Options, mean_of
from evalreport.rows import Array

PRIMARY = "ndcg@10"
ALWAYS = (PRIMARY, "map", "mrr", "precision@10", "recall@100", "success@10", "judged@10")
CURVES, CHARTED_K = ("NDCG@k", "Recall@k"), (1, 3, 5, 10, 20, 50, 100, 1000)
CHARTED = {(curve, k): f"{curve.lower().removesuffix('k')}{k}" for curve in CURVES for k in CHARTED_K}


@dataclass(frozen=True)
class Judged:
    """The judged documents of some ranked lists, in the order of query and rank. No others can change a value."""

    queries: Array
    ranks: Array  # from 1
    gains: Array
    relevant: Array
    lengths: Array  # for each query, how many documents its list has

    def add(self, values: Array, k: float) -> Array:
        """For each query, the sum over the first k."""
        within = np.flatnonzero(self.ranks <= k)
        return np.bincount(self.queries[within], values[within], len(self.lengths)).astype(np.float64)

    @cached_property
    def found(self) -> Array:
        """For each document, the relevant ones up to and with it."""
        of_query = self.add(self.relevant, np.inf)
        found: Array = np.cumsum(self.relevant) - (np.cumsum(of_query) - of_query)[self.queries]
        return found

    @cached_property
    def discounted(self) -> Array:
        discounted: Array = self.gains / np.log2(self.ranks + 1)
        return discounted

    def dcg(self, k: float) -> Array:
        return self.add(self.discounted, k)


def _share(part: Array, whole: Array) -> Array:
    """A query without a relevant document scores 0."""
    share: Array = part / np.where(whole > 0, whole, 1)
    return share


class Family(NamedTuple):
    label: str
    meaning: str  # `{first}` is " in the first 10", or nothing
    values: Callable[[Judged, Judged, float], Array]  # of a model's lists, the ideal ones, and k
    needs_k: bool = True


FAMILIES = {
    "ndcg": Family(
        "NDCG",
        "How near the order of the documents{first} comes to the best possible, with the top counting most.",
        lambda lists, ideal, k: np.minimum(_share(lists.dcg(k), ideal.dcg(k)), 1),
    ),
    "map": Family(
        "MAP",
        "Precision at each relevant document{first}, averaged over all relevant ones. One not found counts as 0.",
        lambda lists, ideal, k: _share(
            lists.add(lists.relevant * lists.found / lists.ranks, k), ideal.add(ideal.relevant, np.inf)
        ),
        needs_k=False,
    ),
    "mrr": Family(
        "MRR",
        "1 divided by the rank of the top relevant document{first}: 1 if it leads, 0.5 if it is second.",
        lambda lists, ideal, k: lists.add(lists.relevant * (lists.found == 1) / lists.ranks, k),
        needs_k=False,
    ),
    "precision": Family(
        "Precision",
        "The share of the places{first} that hold a relevant document.",
        lambda lists, ideal, k: lists.add(lists.relevant, k) / k,
    ),
    "recall": Family(
        "Recall",
        "The share of a query’s relevant documents that are{first}.",
        lambda lists, ideal, k: _share(lists.add(lists.relevant, k), ideal.add(ideal.relevant, np.inf)),
    ),
    "success": Family(
        "Success",
        "The share of queries with a relevant document{first}.",
        lambda lists, ideal, k: np.minimum(lists.add(lists.relevant, k), 1),
    ),
    "judged": Family(
        "Judged",
        "The share of the documents{first} that have a grade. The others count as not relevant.",
        lambda lists, ideal, k: _share(lists.add(np.ones(len(lists.ranks)), k), np.minimum(lists.lengths, k)),
    ),
}


def computed(named: Iterable[str]) -> dict[str, tuple[Family, float]]:
    """Each metric's family and k: those that are always computed, and those of `named` that are a ranking's."""
    found = (re.fullmatch(r"([a-z]+)(?:@([1-9]\d{0,8}))?", name) for name in (*ALWAYS, *named))
    return {
        name[0]: (family, float(name[2] or np.inf))
        for name in found
        if name and (family := FAMILIES.get(name[1])) and (name[2] or not family.needs_k)
    }


def _metric(name: str, family: Family, k: float) -> Metric:
    label, first = (family.label, "") if np.isinf(k) else (f"{family.label}@{k:.0f}", f" in the first {k:,.0f}")
    terms = {name: lambda _, output: output.values[name]}
    return Metric(name, label, family.meaning.format(first=first), mean_of(name), "bounded", terms=terms)


def metrics(options: Options) -> list[Metric]:
    return [_metric(name, *parts) for name, parts in computed(options.named).items()]
