"""The config's keys and their types. The JSON Schema and the reference table come from here."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

TaskName = Literal["binary", "multiclass", "multilabel", "regression"]
Scale = Literal["probability", "logit", "raw"]
Format = Literal["html", "pdf", "json", "csv", "md", "junit"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Rule(Section):
    """How to choose a threshold."""

    maximize: str | None = None
    minimize: str | None = None
    subject_to: dict[str, float] = {}
    fit_on: Any = "folds"


Threshold = float | dict[str, float] | Rule


class FileKeys(Section):
    """Keys that may stand at the top level, for every file, or on one model or the truth."""

    columns: dict[str, Any] = {}
    scores: Scale = "probability"
    threshold: Threshold | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: list[str] | None = None


class Source(FileKeys):
    path: Any
    about: dict[str, Any] | str = {}


class Costs(Section):
    fp: float | str = 0
    fn: float | str = 0


class Slicing(Section):
    """One entry of `slices`: a column, a cross of columns, or a column of numbers cut into bins."""

    columns: tuple[str, ...]
    bins: tuple[float, ...] | None = None


class Against(Section):
    last: int


class Gate(Section):
    """Holds `min`, `max` or both, or else one of `max_regression` and `min_improvement`."""

    metric: str
    min: float | None = None
    max: float | None = None
    max_regression: float | None = None
    min_improvement: float | None = None
    relative: bool = False
    each: tuple[str, ...] | None = None  # ("class",), or the columns of one entry of `slices`
    models: list[str] | None = None
    decide_by: Literal["interval", "estimate"] = "interval"
    inconclusive: Literal["block", "allow"] = "block"
    against: Against | None = None


class Report(Section):
    logo: Path | None = None
    colour: str | None = None
    paper: Literal["A4", "Letter"] = "A4"
    sections: list[str] | None = None
    notes: str | None = None
    templates: Path | None = None


class Mlflow(Section):
    experiment: str


class Output(Section):
    dir: Path | None = None
    formats: list[Format] = ["html", "pdf", "json", "csv", "md"]
    keep: int | None = None


class Config(FileKeys):
    task: TaskName
    title: str | None = None
    description: str | None = None
    models: dict[str, Source] | Source
    truth: Source | None = None
    positive: str | None = None
    classes: list[str] | dict[str, str] | None = None
    baseline: str | None = None
    primary: str | None = None
    metrics: list[str] | None = None
    beta: float = 2
    top_k: int = 5
    calibration_bins: int = 15
    costs: Costs | None = None
    measures: dict[str, list[str]] = {}  # column → its summaries: mean, median, p95
    match: Literal["id", "position"] | None = None
    missing: Literal["error", "drop", "wrong"] = "error"
    unlabelled: Literal["error", "drop"] = "error"
    slices: list[Slicing] = []
    gates: list[Gate] = []
    intervals: float | None = 0.95  # `false` in the file becomes None
    period: str | None = None
    examples: list[str] = []
    report: Report = Report()
    mlflow: Mlflow | None = None
    cluster: str | None = None
    output: Output = Output()

    @property
    def name(self) -> str:
        """The config file's name without its ending, or "report" for a dict."""
        raise NotImplementedError

    @property
    def folder(self) -> Path:
        """What relative paths start from."""
        raise NotImplementedError

    @property
    def text(self) -> str:
        """The config as written, to be saved and shown: `${NAME}` unexpanded, secrets in URLs masked."""
        raise NotImplementedError

    def where(self, *keys: str | int) -> str:
        """The place of a key, to open an error with: where("gates", 0) is "churn.yaml, line 12"."""
        raise NotImplementedError
