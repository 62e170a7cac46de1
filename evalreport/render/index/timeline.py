"""The runs of one name in the order of their periods, and what the latest of them says."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from urllib.parse import quote

from evalreport import numerals
from evalreport.escapes import harmless
from evalreport.render import sentences, words
from evalreport.render.formats import FORMATS
from evalreport.secrets import mask_secrets
from evalreport.store.layout import CHANGED_ROWS, RUNS
from evalreport.summary import (
    DamagedRun,
    RunSummary,
    has_period,
    incomparable,
    is_future,
    moment,
    replaced_runs,
    without_redefined,
)

_FILES = {name: writer.path for name, writer in FORMATS.items()} | {"changed rows": CHANGED_ROWS}
_GAPS_SEEN = 7  # so that a job that rests at weekends is not late each Sunday
_GRACE = 1.2
_FEW_UNLABELLED = 0.05


class Timeline:
    def __init__(self, runs: Sequence[RunSummary], damaged: Sequence[DamagedRun] = ()) -> None:
        """`runs` come in the order they were stored."""
        self.runs, self.replaced = runs, replaced_runs(runs)
        standing = sorted((run for run in runs if run["id"] not in self.replaced), key=lambda r: moment(r["period"]))
        # A mistyped year must not be the latest verdict for decades.
        due = [run for run in standing if not is_future(run)] or standing
        self.latest = latest = due[-1]
        # Those that a chart can join.
        self.points = [without_redefined(run, latest) for run in due if not incomparable(run, latest)]
        self.title, self.verdict, self.links = shown(latest["title"]), verdict_words(latest), links(latest)
        self.dated, self.unlabelled = has_period(latest), unlabelled(latest)
        self.later_damage = [run for run in damaged if _may_follow(run, latest)]

    @property
    def made_last(self) -> tuple[str, tuple[str, str, str], str] | None:
        """The period, verdict and link of the last run, if it was of another period, as after a late label."""
        run = self.runs[-1]
        return None if run is self.latest else (words.date(run["period"]), verdict_words(run), link(run))

    @property
    def patience(self) -> int | None:
        """After how many seconds the next run is late, if the earlier ones keep a rhythm."""
        times = [moment(run["period"]) for run in self.points[-_GAPS_SEEN - 1 :]]
        gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
        # Runs minutes apart are someone at work, and no schedule.
        return round(max(gaps) * _GRACE) if len(gaps) >= 2 and min(gaps) >= 1800 else None

    @property
    def metrics(self) -> list[str]:
        """The primary, the gated ones, then the rest of the main table."""
        known = self.latest["values"][self.latest["baseline"]]
        return [metric for metric in dict.fromkeys([self.latest["primary"], *self.gated, *known]) if metric in known]

    @property
    def gated(self) -> list[str]:
        return [gate["metric"] for gate in self.latest["gates"]]

    def label(self, metric: str) -> str:
        return shown(self.latest["metrics"][metric]["label"])

    def digits(self, metric: str) -> numerals.Digits:
        points = [values[metric] for values in self.latest["values"].values() if metric in values]
        rows = [{"value": value, "low": low, "high": high} for value, low, high in points]
        return numerals.digits(self.latest["metrics"][metric]["kind"], rows)


def _may_follow(damaged: DamagedRun, run: RunSummary) -> bool:
    try:
        return (moment(damaged.period or ""), damaged.id) > (moment(run["period"]), run["id"])
    except ValueError:
        return damaged.id > run["id"]


@lru_cache(maxsize=4096)
def shown(text: str, limit: int = 120) -> str:
    """A user's text. An earlier version may have left secrets in it."""
    return words.clip(harmless(mask_secrets(text)), limit)


def verdict_words(run: RunSummary) -> tuple[str, str, str]:
    """Page 1's word, with its tone and sign."""
    word = run["headline"] and run["headline"]["word"]
    finer = sentences.FINER_VERDICTS.get(run["verdict"], ())
    return next((each for each in finer if each[0] == word), sentences.VERDICTS[run["verdict"]])


def main_model(run: RunSummary) -> str:
    """The one that page 1 is about."""
    named = (
        [run["headline"]["model"]] if run["headline"] else [g["model"] for g in run["gates"] if g["outcome"] != "pass"]
    )
    others = (model for model in [*named, *run["values"]] if model != run["baseline"] and model in run["values"])
    return next(others, run["baseline"])


def unmet_gates(run: RunSummary) -> str:
    """Failed: recall of new, region: west, and others."""
    for outcome, word in (("fail", "Failed"), ("inconclusive", "Inconclusive")):
        if gates := [gate for gate in run["gates"] if gate["outcome"] == outcome]:
            gate = max(gates, key=lambda gate: (gate["binding"], gate["model"] == main_model(run)))
            metric = words.lowered(run["metrics"][gate["metric"]]["label"])
            parts = [f"{word}: {metric} of {shown(gate['model'], words.NAME_LIMIT)}"]
            parts += [] if gate["class"] is None else [f"class: {gate['class']}"]
            parts += [words.slice_name(gate["slice"], words.NAME_LIMIT)] if gate["slice"] else []
            return shown(", ".join(parts)) + (", and others" if len(gates) > 1 else "")
    return ""


def unlabelled(run: RunSummary) -> str:
    """The labels that come first may be unlike the rest, so a verdict on few of them must not look final."""
    share = run["unlabelled"] / max(run["rows"] + run["unlabelled"], 1)
    return f"{numerals.share(share)} had no label, and were left out." if share >= _FEW_UNLABELLED else ""


def links(run: RunSummary) -> dict[str, str]:
    """Its files by format, the best to read first."""
    folder = f"{RUNS}/{quote(run['id'])}"
    return {name: f"{folder}/{path}" for name, path in _FILES.items() if path in run["files"]}


def link(run: RunSummary) -> str:
    return next(iter(links(run).values()), "")
