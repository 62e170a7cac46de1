"""The commands that write no report."""

from datetime import UTC
from pathlib import Path

from evalreport.cli.console import print_table, progress, say, warn
from evalreport.errors import InputError
from evalreport.escapes import harmless
from evalreport.task_spec import TASKS

_BETTER = {"higher": "higher", "lower": "lower", "zero": "nearer 0", "neither": "neither"}
_MODELS_LISTED = 4


def check(path: Path) -> None:
    from evalreport.config import load

    config = load(path)

    from evalreport.engine.opening import checked
    from evalreport.render.style import load_style

    load_style(config.report, config.where)
    with progress(True) as step:
        step("Reading predictions")
        understood = checked(config)
    say(understood)


def history(folder: str) -> None:
    from evalreport.render.sentences import FINER_VERDICTS
    from evalreport.store.folder import open_folder
    from evalreport.store.listing import list_runs
    from evalreport.summary import moment

    runs, damaged = list_runs(open_folder(folder))
    rows = [["run", "name", "period", "verdict", "rows", "primary metric"]]
    for run, name, replaced in runs:
        period = format(moment(run["period"]).astimezone(UTC), "%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")
        period += " (replaced)" if replaced else ""
        verdict: str = run["verdict"]
        for word, _, _ in FINER_VERDICTS.get(verdict, ()):  # a run may pass although no gate did
            verdict += f" ({word.lower()})" if run["headline"] and run["headline"]["word"] == word else ""
        values = {model: own[run["primary"]][0] for model, own in run["values"].items() if run["primary"] in own}
        shown = [f"{model} {'undefined' if value is None else f'{value:#.4g}'}" for model, value in values.items()]
        more = f" and {len(shown) - _MODELS_LISTED} more" if len(shown) > _MODELS_LISTED else ""
        primary = f"{run['primary']}: {', '.join(shown[:_MODELS_LISTED])}{more}"
        rows.append([run["id"], name, period, verdict, f"{run['rows']:,}", primary])
    if runs:
        print_table(rows if len({run.name for run in runs}) > 1 else [[row[0], *row[2:]] for row in rows])
    else:
        say(f"{folder} keeps no runs.")
    for sentence in damaged:
        warn(harmless(sentence))


def metrics(task: str | None) -> None:
    from evalreport.metrics.catalogue import every_metric

    if task and task not in TASKS:
        raise InputError(f"{task!r} is not a task. Choose from {', '.join(TASKS)}.")
    for name in [task] if task else TASKS:
        rows = [[name, "better", "meaning"]]
        for metric in every_metric(name).values():
            meaning = f"{metric.meaning} Per class." if metric.per_class else metric.meaning
            rows.append([f"  {metric.name}", _BETTER[metric.direction], meaning])
        print_table(rows)
        print()


def schema() -> None:
    from evalreport.config.reference import json_schema

    print(json_schema(), end="")
