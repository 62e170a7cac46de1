"""Variants that were each tried once or twice against one baseline, and so have no trend of their own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from evalreport.render import sentences, theme, words
from evalreport.render.index.plot import Plot
from evalreport.render.index.timeline import Timeline, link, shown, verdict_words
from evalreport.summary import Point, RunSummary, incomparable, input_hashes, moment

_FACTS = 4


@dataclass(frozen=True)
class Variant:
    number: int
    name: str
    period: str
    link: str
    facts: str
    verdict: tuple[str, str, str] | None
    value: str
    change: str
    interval: str
    rows: str  # the same letter for the same rows
    led: bool  # it was the best when it was tried


@dataclass(frozen=True)
class Experiments:
    baseline: str
    metric: str
    count: int
    variants: list[Variant]  # the latest few and the best, in the order they were tried
    best: Variant | None
    same_rows: bool  # all were judged on the same
    plot: Plot


def experiments(timeline: Timeline, most: int) -> Experiments | None:
    latest = timeline.latest
    baseline, metric = latest["baseline"], latest["primary"]
    # Replaced runs count: a day's second variant is no rerun of its first.
    runs = [run for run in timeline.runs if run["baseline"] == baseline and not incomparable(run, latest)]
    runs = sorted((run for run in runs if metric in run["values"][baseline]), key=lambda run: moment(run["period"]))
    tried = {model: run for run in runs for model in run["values"] if model != baseline}  # each one's last run
    counts = Counter(model for run in runs for model in run["values"])
    if len({run["id"] for model, run in tried.items() if counts[model] <= 2 and counts[model] < len(runs)}) < 2:
        return None

    changes = [_change(run, model, metric) for model, run in tried.items()]
    info, write = latest["metrics"][metric], timeline.digits(metric)
    leaders = _leaders(tried, metric, info["direction"])
    best = leaders[-1]
    kept = sorted({*range(len(tried))[-most:], *([] if best is None else [best])})
    names, letters = list(tried), _row_sets(runs)
    telling = _telling_facts([tried[names[at]]["models"][names[at]] for at in kept])
    variants = {}
    for at in kept:
        name, run, (change, low, high) = names[at], tried[names[at]], changes[at]
        facts, verdict = run["models"][name], run["verdicts"].get(name)
        variants[at] = Variant(
            number=at + 1,
            name=shown(name, 60),
            period=words.date(run["period"]),
            link=link(run),
            facts=shown(", ".join(f"{fact}: {facts[fact]}" for fact in telling if fact in facts)),
            verdict=verdict_words(run) if verdict == run["verdict"] else verdict and sentences.VERDICTS[verdict],
            value=write(run["values"][name][metric][0]),
            change=write.change(change),
            interval=write.interval(low, high, signed=True),
            rows=letters[run["id"]],
            led=leaders[at] == at,
        )

    heights = [0.0, *(height for at in kept for height in changes[at])]
    title = f"{timeline.label(metric)}, change from {shown(baseline, words.NAME_LIMIT)}"
    if info["kind"] == "share":
        title += ", in points"
    plot = Plot(title, range(len(kept)), heights, info["kind"], change=True)
    plot.note = sentences.DIRECTIONS.get(info["direction"], "")
    plot.draw("Variant", theme.ALONE, [changes[at] for at in kept], joined=False)
    plot.guide("Best so far", [None if (leader := leaders[at]) is None else changes[leader][0] for at in kept])
    tips = [[v.name, f"{v.value}, {v.change}", v.interval, v.facts, f"Rows: {v.rows}"] for v in variants.values()]
    plot.name_places([f"No. {at + 1:,}" for at in kept], ["\n".join(filter(None, lines)) for lines in tips])
    plot.description = f"{title}, for each variant. The table below has the values."
    return Experiments(
        baseline=shown(baseline, words.NAME_LIMIT),
        metric=timeline.label(metric),
        count=len(tried),
        variants=list(variants.values()),
        best=None if best is None else variants[best],
        same_rows=len({letters[run["id"]] for run in tried.values()}) == 1,
        plot=plot,
    )


def _change(run: RunSummary, model: str, metric: str) -> Point:
    if run["primary"] == metric and model in run["differences"]:
        return run["differences"][model]
    own, baseline = (run["values"][name][metric][0] for name in (model, run["baseline"]))
    return None if own is None or baseline is None else own - baseline, None, None


def _leaders(tried: dict[str, RunSummary], metric: str, direction: str) -> list[int | None]:
    """After each variant, the place of the best so far. It is the gain that counts, since some rows are easier."""
    leaders: list[int | None] = []
    leader, record = None, -inf
    for at, (model, run) in enumerate(tried.items()):
        own, baseline = (run["values"][name][metric][0] for name in (model, run["baseline"]))
        if own is not None and baseline is not None:
            gain = theme.turned(baseline, direction) - theme.turned(own, direction)
            if gain > record:
                leader, record = at, gain
        leaders.append(leader)
    return leaders


def _row_sets(runs: Sequence[RunSummary]) -> dict[str, str]:
    """A letter for each run's rows.

    The same rows are as many, and give the baseline the same values. That alone could be chance, so it is certain
    only if the runs also read a file in common, such as the truth or the baseline's predictions.
    """
    letters, count = {}, 0
    alike: dict[object, dict[str, set[str]]] = defaultdict(dict)  # each letter's files
    for run in runs:
        values = run["values"][run["baseline"]]
        known, hashes = alike[run["rows"], *sorted((m, point[0]) for m, point in values.items())], input_hashes(run)
        if letter := next((letter for letter, files in known.items() if files & hashes), None):
            letters[run["id"]] = letter
        elif known:
            letters[run["id"]] = f"maybe {next(iter(known))}"
        else:
            letters[run["id"]] = letter = chr(ord("A") + count % 26) + str(count // 26 or "")
            known[letter], count = set(hashes), count + 1
    return letters


def _telling_facts(abouts: Sequence[dict[str, str]]) -> list[str]:
    """Those in which the variants differ come first."""
    facts = dict.fromkeys(fact for about in abouts for fact in about)
    return sorted(facts, key=lambda fact: len({about.get(fact) for about in abouts}) == 1)[:_FACTS]
