"""The commands that write no report."""

from pathlib import Path

from evalreport.cli.console import print_table, progress, warn
from evalreport.errors import InputError, RunError

_BETTER = {"higher": "higher", "lower": "lower", "zero": "nearer 0"}


def init(files: list[str], out: Path) -> None:
    from evalreport.inputs.init import draft_config

    taken = InputError(f"{out} exists, and is left as it is. Name another file with --out.")
    if out.exists():
        raise taken
    text = draft_config(files, out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch(exist_ok=False)
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise RunError(f"Cannot write {out}: {error.strerror}.") from None
    try:
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        out.unlink()
        raise RunError(f"Cannot write {out}: {error.strerror}.") from None
    print(f"{text}\nWrote {out}. Read its comments, then: evalreport run {out}")


def check(path: Path) -> None:
    from evalreport.config import load

    config = load(path)

    from evalreport.cluster.run import checked
    from evalreport.render.style import load_style

    load_style(config.report, config.where)
    with progress(True) as step:
        step("Reading predictions")
        understood = checked(config)
    print(understood)


def history(folder: Path) -> None:
    from evalreport.render.terminal import harmless
    from evalreport.tracking.runs import read_runs
    from evalreport.tracking.summary import moment

    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the one that `evalreport run` wrote to.")
    stored = read_runs(folder, checked_bytes=float("inf"))
    newest = {moment(run["period"]): run["id"] for run in stored.runs}
    rows = [["run", "period", "verdict", "rows", "primary metric"]]
    for run in stored.runs:
        points = [(model, values.get(run["primary"], (None,))[0]) for model, values in run["values"].items()]
        shown = [f"{model} {'undefined' if value is None else f'{value:.4g}'}" for model, value in points[:4]]
        more = f" and {len(points) - 4} more" if len(points) > 4 else ""
        period = run["period"] + ("" if newest[moment(run["period"])] == run["id"] else " (replaced)")
        primary = f"{run['primary']}: {', '.join(shown)}{more}"
        rows.append([run["id"], period, run["verdict"], f"{run['rows']:,}", primary])
    if stored.runs:
        print_table(rows)
    else:
        print(f"{folder} keeps no runs.")
    for name, fault in stored.damaged.items():
        warn(harmless(f"Run {name} is damaged and was skipped: {fault}"))


def metrics(task: str | None) -> None:
    from evalreport.metrics.catalogue import TASK_METRICS, Options, catalogue

    if task and task not in TASK_METRICS:
        raise InputError(f"{task!r} is not a task. Choose from {', '.join(TASK_METRICS)}.")
    for name in [task] if task else TASK_METRICS:
        listed = catalogue(name, Options(costs=True)).values()
        rows = [[f"  {m.name}", _BETTER[m.direction], m.meaning + " Per class." * m.per_class] for m in listed]
        print_table([[name, "better", "meaning"], *rows])
        print()


def schema() -> None:
    from evalreport.config.reference import json_schema

    print(json_schema(), end="")
