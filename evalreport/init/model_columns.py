"""What a model wrote, and what that says about a column that may be its truth."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalreport.init.sample import Floats, Keys, SampledColumn, TableSample, are_twins, correlation, is_share
from evalreport.spellings import value_key

# The shares of a model's answers that may be no class: before it needs explaining, and before it is no model of these.
FEW_STRAYS, MOST_STRAYS = 0.25, 0.5


@dataclass(frozen=True)
class LabelColumn:
    task: str = ""
    name: str = ""  # or a pattern
    classes: list[str] = field(default_factory=list)
    per_class: list[str] = field(default_factory=list)  # the columns that a pattern covers

    @property
    def columns(self) -> list[str]:
        return self.per_class or [self.name]

    @cached_property
    def keys(self) -> set[str]:
        return set(map(value_key, self.classes))


@dataclass(frozen=True)
class PredictionFile:
    sample: TableSample
    truth: TableSample  # the truth's rows beside its own; the same, if the file holds its labels
    free: list[str]  # the columns that are neither ids nor names of runs
    says_logits: bool  # by its name
    labels: LabelColumn = field(default_factory=LabelColumn)  # those that it is tried against

    @property
    def holds_labels(self) -> bool:
        return self.truth is self.sample

    @property
    def true(self) -> SampledColumn:
        return self.truth[self.labels.columns[0]]

    def numeric(self, columns: list[str]) -> list[str]:
        return [name for name in columns if self.sample[name].numbers is not None]


@dataclass(frozen=True)
class ModelColumns:
    """One model's columns, or one of them."""

    file: PredictionFile
    name: str  # the column or the pattern
    roles: dict[str, Any]  # role → a column, a pattern, a mapping or a question
    columns: list[str]  # all that those cover
    decided: SampledColumn | None = None
    scores: Floats | None = None  # one a row, or rows by classes
    scale: str = "probability"
    order: list[str] = field(default_factory=list)  # the class of each of a row's scores
    classes: Any = None  # the config's `classes`, where the scores need it

    def joined(self, other: "ModelColumns") -> "ModelColumns":
        roles, columns = dict(sorted((self.roles | other.roles).items())), self.columns + other.columns
        scored = self if other.scores is None else other
        return replace(scored, roles=roles, columns=columns, decided=self.decided or other.decided)

    @property
    def width(self) -> int:
        return 0 if self.scores is None else self.scores[0].size

    @property
    def answers(self) -> Keys | None:
        """The class that it gives each row, unless it has one score alone."""
        if self.decided:
            return self.decided.keys
        if self.scores is None or not self.order:
            return None
        keys: Keys = np.array([*map(value_key, self.order)], object)[self.scores.argmax(axis=1)]
        return keys

    @property
    def may_be_confidence(self) -> bool:
        """Some tools' score is the probability of whichever class they predict, and so never below a half."""
        return self.scores is not None and self.width == 1 and is_share(self.scores) and not (self.scores < 0.5).any()

    def gives(self, decided: Keys) -> bool:
        """Whether the highest of its scores, or one cut through them, gives these decisions."""
        if self.scores is None:
            return False
        if self.width > 1:
            return are_twins(self.scores.argmax(axis=1).astype(str).astype(object), decided)
        known = ~np.isnan(self.scores.ravel())
        sides = [self.scores[known & (decided == key)] for key in set(decided[known]) - {""}]
        return len(sides) < 2 or (len(sides) == 2 and any(a.min() >= b.max() for a, b in (sides, sides[::-1])))

    @cached_property
    def strays(self) -> float:
        """The share of its decisions that are no class."""
        if self.decided is None or self.file.labels.task not in ("binary", "multiclass"):
            return 0.0
        known = self.file.labels.keys | {"", *map(value_key, self.order)}
        return float(np.mean([key not in known for key in self.decided.keys]))

    @cached_property
    def skill(self) -> float:
        """1 if it is always right, and about 0 if it says nothing about the labels."""
        labels, true = self.file.labels, self.file.true
        if labels.task == "multilabel":
            return 0.0
        if labels.task == "regression":
            return _r_squared(true.numbers, self.decided.numbers if self.decided else None)
        if (answers := self.answers) is not None:
            return _kappa(true.keys, answers)
        return abs(self.favours(max(labels.keys)))

    def favours(self, key: str) -> float:
        """The correlation of a class with the ranks of a lone score."""
        if self.scores is None or self.scores.ndim > 1:
            return 0.0
        true = self.file.true.keys
        ranks = np.where(np.isnan(self.scores), np.nan, np.searchsorted(np.sort(self.scores), self.scores))
        return correlation(np.where(np.isin(true, list(self.file.labels.keys)), true == key, np.nan), ranks)


def _kappa(true: Keys, said: Keys) -> float:
    """Cohen's: 1 if they always agree, 0 if only as often as chance has it."""
    known = (true != "") & (said != "")
    rows, counts = max(int(known.sum()), 1), Counter(said[known])
    chance = sum(count * counts[key] for key, count in Counter(true[known]).items()) / rows**2
    return float(((true == said)[known].sum() / rows - chance) / (1 - chance)) if chance < 1 else 0.0


def _r_squared(true: Floats | None, said: Floats | None) -> float:
    if true is None or said is None or not (known := np.isfinite(true) & np.isfinite(said)).any():
        return 0.0
    spread = true[known].var()
    return float(1 - np.mean((true[known] - said[known]) ** 2) / spread) if spread else 0.0
