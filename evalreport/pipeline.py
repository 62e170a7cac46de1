"""The whole story: read, analyse, compare with earlier runs, write. Parts are imported as they are reached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from evalreport.config import Config
from evalreport.errors import RunError
from evalreport.masking import Masking
from evalreport.render.formats import make_files
from evalreport.result import Result
from evalreport.store.folder import Folder
from evalreport.store.layout import CHANGED_ROWS, CONFIG_COPY
from evalreport.store.names import config_file, history_of
from evalreport.store.runs import StoredRuns
from evalreport.store.store import add_run, put_files
from evalreport.store.streamed import Streamed
from evalreport.summary import summarise


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluated(Result):
    """A result that still has its config, and so can be stored as a run in any folder."""

    config: Config


@dataclass(frozen=True)
class Written:
    """What `write` did. In a bucket, each path is a URL."""

    result: Result  # as written: its history, and any gates against it, are those of the folder
    files: list[Path | str]  # at the top of the folder
    run: Path | str | None  # the run's own folder; None for a loaded result, which is no new run
    problems: list[RunError]  # what failed without stopping the rest: the PDF, a file at the top, MLflow


def assess(config: Config, progress: Callable[[str], None] = lambda step: None) -> Evaluated:
    """Everything that the data itself says."""
    from evalreport.render.style import load_style

    style = load_style(config.report, config.where)  # a wrong logo should not cost a long read

    progress("Reading predictions")
    from evalreport.engine.opening import open_rows

    with open_rows(config) as sets:
        progress(f"Computing metrics on {sum(predictions.rows for predictions, _ in sets):,} rows")
        from evalreport.analysis.evaluate import analyse
        from evalreport.store.provenance import provenance

        origin = provenance(config.name, config.origin.text, config.folder, sets[0][0].files)
        result = analyse(config, sets, origin)
    return _without_secrets(config, replace(result, style=style, templates=str(config.report.templates or "") or None))


def _without_secrets(config: Config, result: Result) -> Evaluated:
    masking = Masking(result)
    # Gates against earlier runs are yet to be judged, and must find the models by their masked names.
    gates = [gate.model_copy(update=masking.mask(dict(gate))) for gate in config.gates]
    result, config = masking.result(), config.model_copy(update={"gates": gates})
    return Evaluated(config=config, **{field.name: getattr(result, field.name) for field in fields(Result)})


def beside(result: Evaluated, stored: StoredRuns) -> Evaluated:
    """The result with the history of these runs, in place of any that it had."""
    from evalreport.analysis.history import with_history

    stored.refresh()  # reading the data may have taken long
    return with_history(result, result.config, history_of(result.config, stored), stored.damaged, stored.open)


def record(result: Evaluated, stored: StoredRuns, formats: Sequence[str]) -> Written:
    """Store the result as a new run. Nothing is written until every file is made."""
    from evalreport.render.csv_tables import changed_rows_csv
    from evalreport.render.index import headline_of, index_page

    config, folder, result = result.config, stored.folder, beside(result, stored)
    rows = {CHANGED_ROWS: Streamed(changed_rows_csv(result.changed_rows()))} if result.changed_rows else {}
    files, problems = make_files(result, [*formats, "json"])
    config_copy = result.provenance["config"].encode()
    summary = summarise(result, headline_of(result), config_file(config, folder))
    run, failures = add_run(
        stored, summary, files, {CONFIG_COPY: config_copy, **rows}, keep=config.output.keep, index=index_page
    )
    problems += failures.values()
    if config.mlflow:
        from evalreport.store.mlflow_log import log_run

        try:
            log_run(result, config.mlflow.experiment, run, {**files, CONFIG_COPY: config_copy})
        except RunError as error:
            problems.append(error)
    return Written(result, [(folder / path).address for path in files if path not in failures], run.address, problems)


def rebuild(result: Result, folder: Folder, formats: Sequence[str]) -> Written:
    """Write a saved result as it stands, but for any secret that an earlier version left in it."""
    result = Masking(result).result()
    files, problems = make_files(result, formats)
    failures = put_files(folder, files)
    placed = [(folder / path).address for path in files if path not in failures]
    return Written(result, placed, None, [*problems, *failures.values()])
