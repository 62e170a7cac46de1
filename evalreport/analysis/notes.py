"""What the reader must know before trusting the numbers. Page 1 shows the first two, so their order matters."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from evalreport.analysis.thresholds import Policy
from evalreport.result import Result
from evalreport.stats.sample import FEW_DEGREES

IMBALANCED = 0.7  # the commonest class's share
FEW_GROUPS = 10
HEAVY_TAILS = 1.35  # RMSE over MAE, which is 1.25 for normal errors
# The metric that shows a model to be worse than guessing, and what guessing scores.
CHANCE = {"roc_auc": 0.5, "roc_auc_macro": 0.5, "mcc": 0.0, "pearson": 0.0}


def notes(result: Result, policies: Sequence[Policy], from_inputs: Sequence[str]) -> list[str]:
    return [
        *_unmet_rules(result, policies),
        *_worse_than_chance(result),
        *(note for policy in policies for note in policy.notes),
        *_dearer_than_a_constant(result),
        *_trivial(result),
        *_worse_on_another_metric(result),
        *_hidden_by_the_total(result),
        *_dropped(result),  # page 1 counts these in any case
        *_optimistic(result),
        *_invalid(result),
        *_dominated(result),
        *_few_groups(result),
        *from_inputs,
    ]


def _listing(names: Iterable[str], most: int = 4) -> str:
    quoted = [f"“{name}”" for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _rows(count: int) -> str:
    return "1 row was" if count == 1 else f"{count:,} rows were"


def _percent(share: float) -> str:
    """With digits enough that a rare thing shows neither as 0% nor as 100%."""
    nearest = min(share, 1 - share)
    digits = next((d for d in range(6) if nearest >= 10.0 ** (-1 - d)), 0)
    return f"{share:.{digits}%}"


def _values(result: Result, metric: str) -> dict[str, float]:
    rows = (result.estimate(model["name"], metric) for model in result.models)
    return {row["model"]: row["value"] for row in rows if row and row["value"] is not None}


def _unmet_rules(result: Result, policies: Sequence[Policy]) -> Iterator[str]:
    for model, policy in zip(result.models, policies, strict=True):
        if policy.unmet:
            classes = f" in {_listing(result.classes[c]['name'] for c in policy.unmet)}" * (result.task == "multilabel")
            yield f"For “{model['name']}”{classes}, {next(iter(policy.unmet.values()))}."


def _dropped(result: Result) -> Iterator[str]:
    dropped, unlabelled = result.evidence["dropped"], result.evidence["unlabelled"]
    if dropped:
        lacking = _listing(model["name"] for model in result.models if model["dropped"])
        or_measure = " or measure" * any(info["measure"] for info in result.metrics.values())
        yield f"{_rows(dropped)} left out for every model, because {lacking} gave no prediction{or_measure}."
    if unlabelled:
        share = _percent(unlabelled / (unlabelled + dropped + result.rows))
        yield f"{_rows(unlabelled)} left out for having no label ({share} of all)."


def _worse_than_chance(result: Result) -> Iterator[str]:
    standing: dict[str, bool] = {}
    for metric, chance in CHANCE.items():
        standing = {model: value < chance for model, value in _values(result, metric).items()} | standing
    if worse := [model["name"] for model in result.models if standing.get(model["name"])]:
        hint = " Check that the scores and `positive` are not the wrong way round." * (result.task == "binary")
        yield f"{_listing(worse)} {'does' if len(worse) == 1 else 'do'} worse than chance.{hint}".replace("`", "")


def _trivial(result: Result) -> Iterator[str]:
    metric = "rmse" if result.task == "regression" else "accuracy"
    if (score := result.trivial["values"].get(metric)) is None:
        return
    sign, description = -1 if metric == "rmse" else 1, result.trivial["description"]
    behind = [model for model, value in _values(result, metric).items() if sign * (value - score) <= 1e-12 * score]
    # Where a miss costs more than a false alarm, a model does well to give up accuracy.
    cheaper = {
        model for model, cost in _values(result, "cost").items() if cost < (result.trivial["values"].get("cost") or 0)
    }
    behind = [model for model in behind if model not in cheaper]
    failing = f"{_listing(behind)} {'does' if len(behind) == 1 else 'do'} not beat" if behind else ""
    classes = sum(info["rows"] > 0 for info in result.classes)
    if classes == 1:
        yield "Every row is of one class, so most metrics are undefined and accuracy says little."
    elif metric == "accuracy" and score >= (IMBALANCED if classes == 2 else max(0.5, min(2 / classes, 0.6))):
        trap = (
            f"The classes are imbalanced, so accuracy misleads: {description} is right {_percent(score)} of the time."
        )
        yield f"{trap} {failing} that." if behind else trap
    elif behind:
        yield f"{failing} {description}."


def _dearer_than_a_constant(result: Result) -> Iterator[str]:
    """Where a miss costs much, the guess to beat is the rarer class, and not the one that page 1 shows."""
    if not (costs := result.trivial.get("costs")) or (least := min(costs)) == result.trivial["values"]["cost"]:
        return
    if dearer := [model for model, cost in _values(result, "cost").items() if cost > least]:
        always = f"always predicting “{result.classes[costs.index(least)]['name']}”"
        yield f"{_listing(dearer)} cost{'s' * (len(dearer) == 1)} more than {always}, at {least:.3g} a row."


def _hidden_by_the_total(result: Result) -> Iterator[str]:
    """Simpson's paradox, or a gain in one large slice that hides losses in the rest."""
    gains = defaultdict(list)
    for row in result.comparison_rows:
        if row["slice"] and row["metric"] == result.primary and row["gain"] is not None:
            gains[row["model"], " × ".join(row["slice"])].append(row["gain"])
    for (model, columns), of_slices in gains.items():
        overall, worse = result.comparison(model, result.primary), sum(gain < 0 for gain in of_slices)
        if (
            overall
            and overall["outcome"] in ("better", None)
            and (overall["gain"] or 0) > 0
            and worse > len(of_slices) / 2
        ):
            yield f"“{model}” is better overall but worse in most slices of {columns}: {worse} of {len(of_slices)}."


def _worse_on_another_metric(result: Result) -> Iterator[str]:
    """Slices are ranked on the primary, which may not show a loss that another main metric does."""
    if not result.level or any(row["outcome"] == "worse" for row in result.regressions):
        return
    main = [name for name in result.shown if not result.metrics[name]["measure"]]
    # Allowing for the metrics tried as well as the slices.
    bar = (1 - result.level) / max(len(main), 1)
    losses = [
        (row["p_adjusted"], row)
        for row in result.comparison_rows
        if row["slice"] and row["outcome"] == "worse" and row["metric"] in main and not row["class"]
        if row["p_adjusted"] is not None and row["p_adjusted"] < bar
        # A trade-off made everywhere is in the main table already.
        if (overall := result.comparison(row["model"], row["metric"])) and overall["outcome"] != "worse"
    ]
    if losses:
        _, row = min(losses, key=lambda loss: loss[0])
        where = ", ".join(f"{column}: {value or '(blank)'}" for column, value in (row["slice"] or {}).items())
        label = result.metrics[row["metric"]]["label"]
        yield f"{label} of “{row['model']}” is worse in “{where}”, by more than chance explains."


def _optimistic(result: Result) -> Iterator[str]:
    if tuned := [model["name"] for model in result.models if model["decided_by"] == "all"]:
        yield f"The threshold of {_listing(tuned)} was chosen on the rows that judge it, so its results are optimistic."


def _invalid(result: Result) -> Iterator[str]:
    if shares := {model: share for model, share in _values(result, "invalid").items() if share}:
        most = ("up to " if len(shares) > 1 else "") + _percent(max(shares.values()))
        yield f"{_listing(shares)} gave answers that are no class, in {most} of the rows. They count as wrong."


def _dominated(result: Result) -> Iterator[str]:
    mae, largest = _values(result, "mae"), _values(result, "max_error")

    def dominated(model: str, rmse: float) -> bool:
        row = result.estimate(model, "rmse")
        unsteady = ((row and row["df"]) or inf) < FEW_DEGREES or largest[model] > rmse * result.rows**0.5 / 2
        return unsteady and rmse > HEAVY_TAILS * mae[model]

    if models := [model for model, rmse in _values(result, "rmse").items() if dominated(model, rmse)]:
        yield (
            f"A few rows dominate the RMSE of {_listing(models)}, so it may differ much on other rows. "
            "The mean and the median absolute error are steadier."
        )


def _few_groups(result: Result) -> Iterator[str]:
    groups = result.evidence["groups"]
    if groups is not None and groups < FEW_GROUPS and result.level:
        counted = "one group" if groups == 1 else f"only {groups} groups"
        yield f"The rows form {counted}. Each is one piece of evidence, so little can be said for sure."
