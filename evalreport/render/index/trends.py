"""Each main metric over time, with the gates' limits, the failed periods and what was changed."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from evalreport.render import sentences, theme, words
from evalreport.render.index.plot import Plot
from evalreport.render.index.timeline import Timeline, main_model, shown, unmet_gates, verdict_words
from evalreport.render.shortening import shorten
from evalreport.summary import RunSummary, model_changes, moment

_METRICS, _WITH_GATED = 5, 7
_SPARK_PERIODS = 30
_OTHERS, _OTHERS_LOOK = "Another model", theme.Look(theme.MUTED, "circle", (), featured=False)


def trend_plots(timeline: Timeline, periods: int, primary_only: bool) -> list[Plot]:
    runs = timeline.points[-periods:]
    if len(runs) < 2:
        return []
    metrics = [m for at, m in enumerate(timeline.metrics[:_WITH_GATED]) if at < _METRICS or m in timeline.gated]
    changes = ["", *(what_changed(then, now) for then, now in pairwise(runs))]
    looks = _looks(runs)
    names = shorten(looks, words.NAME_LIMIT)
    heads = [f"{words.date(run['period'])}: {verdict_words(run)[0]}" for run in runs]
    notes = [[unmet_gates(run), change] for run, change in zip(runs, changes, strict=True)]
    dates = _axis_dates(runs)

    def plot_of(metric: str) -> Plot:
        write, info = timeline.digits(metric), timeline.latest["metrics"][metric]
        series = {shown(names[model]): [run["values"].get(model, {}).get(metric) for run in runs] for model in looks}
        # A model that was tried once has no line, but its period's verdict is about it.
        others = [None if main_model(run) in looks else run["values"][main_model(run)].get(metric) for run in runs]
        series |= {_OTHERS: others} if any(others) else {}
        limits = [_limits(run, metric) for run in runs]
        heights = [height for points in series.values() for point in points if point for height in point]
        heights += [height for each in limits for height in each.values()]
        plot = _plot(timeline.label(metric), runs, heights, info["kind"])
        plot.note = sentences.DIRECTIONS.get(info["direction"], "")
        for (name, points), look in zip(series.items(), [*looks.values(), _OTHERS_LOOK], strict=False):
            plot.draw(name, look, points, joined=look.featured)
        for key in dict.fromkeys(key for each in limits for key in each):
            plot.guide("Limit", [each.get(key) for each in limits])
        plot.mark_changes([at for at, change in enumerate(changes) if change])
        values = [
            [f"{name}: {write.with_interval(*point)}" for name, points in series.items() if (point := points[at])]
            + [f"Limit: {write(limit)}" for limit in limits[at].values()]
            for at in range(len(runs))
        ]
        tips = zip(heads, values, notes, strict=True)
        plot.name_places(dates, ["\n".join(filter(None, [head, *lines, *more])) for head, lines, more in tips])
        plot.description = f"{plot.title} over {len(runs):,} periods. The latest: {'; '.join(values[-1])}."
        return plot

    return [plot_of(metric) for metric in (metrics[:1] if primary_only else metrics)]


def sparkline(timeline: Timeline) -> Plot | None:
    """The primary metric of each period's main model."""
    runs, metric = timeline.points[-_SPARK_PERIODS:], timeline.latest["primary"]
    if len(runs) < 2:
        return None
    values = [run["values"][main_model(run)].get(metric, (None,))[0] for run in runs]
    plot, write = _plot(timeline.label(metric), runs, values, "amount"), timeline.digits(metric)
    plot.draw("", theme.ALONE, [(value, None, None) for value in values])
    plot.description = f"From {write(values[0])} to {write(values[-1])} over {len(runs)} periods"
    return plot


def what_changed(then: RunSummary, now: RunSummary) -> str:
    config = ["The config changed."] if then["config_sha256"] != now["config_sha256"] else []
    return shown(" ".join([*model_changes(then, now), *config]), 140)


def _plot(title: str, runs: Sequence[RunSummary], heights: Sequence[float | None], kind: str) -> Plot:
    plot = Plot(title, [moment(run["period"]).timestamp() for run in runs], heights, kind)
    for verdict in ("blocked", "worse"):
        plot.shade(sentences.VERDICTS[verdict][0], [at for at, run in enumerate(runs) if run["verdict"] == verdict])
    return plot


def _looks(runs: Sequence[RunSummary]) -> dict[str, theme.Look]:
    """The models to draw: the latest run's, then earlier ones that lasted."""
    latest, counts = runs[-1], Counter(model for run in runs for model in run["values"])
    wanted = [latest["baseline"], main_model(latest), *latest["values"], *(m for m, n in counts.most_common() if n > 1)]
    chosen = list(dict.fromkeys(wanted))[: theme.FEATURED_OF_MANY]
    in_order = [model for model in dict.fromkeys([latest["baseline"], *latest["values"], *chosen]) if model in chosen]
    return theme.styled(in_order, alone=len(latest["values"]) == 1)


def _limits(run: RunSummary, metric: str) -> dict[tuple[str, str], float]:
    """Where the gates on all rows put the metric's limits: those of the main model, if several models have one."""
    gates = [gate for gate in run["gates"] if (gate["metric"], gate["slice"], gate["class"]) == (metric, None, None)]
    limits: dict[tuple[str, str], float] = {}
    for gate in sorted(gates, key=lambda gate: gate["model"] == main_model(run)):
        kind, reference, floor = str(gate["gate"]), gate["reference"], gate["floor"]
        if gate["judges"] == "value":
            bounds = {"floor": floor, "ceiling": gate["ceiling"]}
            limits |= {(kind, side): bound for side, bound in bounds.items() if bound is not None}
        elif reference is not None and floor is not None:  # `floor` is the least gain
            reach = abs(reference) - floor
            sides = {"higher": [reference + floor], "lower": [reference - floor], "zero": [-reach, reach]}
            limits |= {(kind, str(at)): y for at, y in enumerate(sides.get(run["metrics"][metric]["direction"], []))}
    return limits


def _axis_dates(runs: Sequence[RunSummary]) -> list[str]:
    times = [moment(run["period"]) for run in runs]
    if times[0].date() == times[-1].date():
        return [f"{time:%H:%M}" for time in times]
    return [f"{time:%Y-%m-%d}" for time in times]
