"""The threshold slider: what each model's confusion matrix reads at each threshold that the run computed."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from evalreport import numerals
from evalreport.numerals import Digits
from evalreport.render import cells, theme, words
from evalreport.render.blocks import Panel, Pointer, Slider, Track
from evalreport.render.charts import Frame
from evalreport.result import Result, Sweep
from evalreport.text import listed

COUNTS = ("tn", "fp", "fn", "tp")
RATES = ("precision", "recall", "f1", "cost")
TARGETS = ("recall", "precision")
BEST = {"f1": "Best F1", "cost": "Lowest cost"}
# The charts that a slider moves over.
_BY_THRESHOLD = ("threshold", "cost")
_CURVE_AXES = {"roc": ("fpr", "recall"), "precision_recall": ("recall", "precision")}

Values = Mapping[str, float | None]


def in_full(threshold: float) -> str:
    """With every digit, since a rounded threshold decides some rows differently."""
    return repr(threshold).removesuffix(".0").replace("-", "−")


def matrix_texts(values: Values, writers: Mapping[str, Digits]) -> dict[str, str]:
    """What a matrix shows, for the run's own threshold and for each of the slider's."""
    texts = {
        metric: "undefined" if values[metric] is None else write(values[metric]) for metric, write in writers.items()
    }
    whole = numerals.digits_for("count", [values[count] for count in COUNTS])
    for pair in (COUNTS[:2], COUNTS[2:]):
        total = sum(values[count] or 0 for count in pair)
        for count in pair:
            texts[count] = whole(values[count])
            texts[f"{count}_share"] = cells.percent(values[count] or 0, total)
    return texts


def sliders(result: Result, writers: Mapping[str, Digits], panels: Sequence[Panel]) -> Iterator[Slider]:
    """One for all models with probabilities, and one for each model whose scores have a scale of their own."""
    featured, names = theme.featured(result), words.quoted_names(result)
    # A target such as a recall of 98.6% must not read as 99%, whatever the interval.
    writers = {m: write.showing(0.001, 1) if m != "cost" else write for m, write in writers.items()}
    scales: dict[tuple[float, ...], list[Sweep]] = {}
    for sweep in result.charts.get("sweeps", []):
        if sweep["model"] in featured and len(sweep["thresholds"]) > 1 and sweep["values"]:
            scales.setdefault(tuple(sweep["thresholds"]), []).append(sweep)
    for cuts, sweeps in scales.items():
        tracks = [_track(result, sweep, names[sweep["model"]], writers, panels) for sweep in sweeps]
        stops = sorted({*cuts, *(track.thresholds[at] for track in tracks for at in track.best.values())})
        own = result.thresholds.get(sweeps[-1]["model"])
        near = own if isinstance(own, float | int) else cuts[len(cuts) // 2]
        whose = f" of {listed(track.name for track in tracks)}" if len(scales) > 1 else ""
        yield Slider(
            f"Threshold{whose}" + words.in_first_training(result),
            stops,
            min(range(len(stops)), key=lambda index: abs(stops[index] - near)),
            {metric: words.label(result, metric) for metric in TARGETS},
            {metric: label for metric, label in BEST.items() if metric in tracks[0].best},
            tracks,
        )


def _track(result: Result, sweep: Sweep, name: str, writers: Mapping[str, Digits], panels: Sequence[Panel]) -> Track:
    """At the round thresholds of the `sweep`, and at the model's own operating points."""
    model, by_threshold = sweep["model"], dict[float, Values]()
    for part in (sweep, *(own for own in result.charts.get("operating_points", []) if own["model"] == model)):
        for threshold, *values in zip(part["thresholds"], *part["values"].values(), strict=True):
            by_threshold[threshold] = dict(zip(part["values"], values, strict=True))
    thresholds = sorted(by_threshold)
    steps = [by_threshold[threshold] for threshold in thresholds]
    texts = [matrix_texts(step, writers) for step in steps]
    return Track(
        model,
        name,
        thresholds,
        {key: [text[key] for text in texts] for key in texts[0]} | {"threshold": list(map(in_full, thresholds))},
        {metric: [step[metric] for step in steps] for metric in TARGETS},
        {metric: _best(result, metric, steps) for metric in BEST if metric in writers},
        [pointer for panel in panels for pointer in _pointers(panel, model, thresholds, steps)],
    )


def _best(result: Result, metric: str, steps: Sequence[Values]) -> int:
    known = {at: value for at, step in enumerate(steps) if (value := step[metric]) is not None}
    return min(known, key=lambda at: theme.turned(known[at], result.metrics[metric]["direction"]), default=0)


def _pointers(panel: Panel, model: str, thresholds: Sequence[float], steps: Sequence[Values]) -> Iterator[Pointer]:
    # A chart that names no model is that of all models with probabilities.
    on_chart = panel.which["model"] == model if "model" in panel.which else 0 <= thresholds[0] <= thresholds[-1] <= 1
    if axes := _CURVE_AXES.get(panel.name):
        yield Pointer(panel.id, True, [_box(panel.frames[0], step[axes[0]], step[axes[1]], 0) for step in steps])
    elif panel.name in _BY_THRESHOLD and on_chart:
        frame = panel.frames[0]
        yield Pointer(panel.id, False, [_box(frame, threshold, frame.y[1], frame.height) for threshold in thresholds])


def _box(frame: Frame, x: float | None, y: float | None, height: float) -> tuple[float, float, float] | None:
    if x is None or y is None:
        return None
    across, up = ((value - low) / (high - low or inf) for value, (low, high) in ((x, frame.x), (y, frame.y)))
    if not (0 <= across <= 1 and 0 <= up <= 1):
        return None
    left, top = frame.left + across * frame.width, frame.top + (1 - up) * frame.height
    return round(100 * left, 1), round(100 * top, 1), round(100 * height, 1)
