"""What a report is made of, as data: all text is final, and no format's markup is in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.render.addresses import Place
from evalreport.render.charts import Frame, Tip


class Block:
    @property
    def kind(self) -> str:
        """The name of the macro that draws it."""
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # a quieter second line, such as the interval
    outcome: str | None = None  # better, worse, pass, fail, unclear or inconclusive
    flag: str | None = None  # better or worse, written before a number
    value: float | None = None  # to sort by
    model: str | None = None  # whose mark stands before the text
    strong: bool = False
    view: str = ""  # the address of the view that the text links to
    place: Place | None = None  # of the estimate that it shows

    @property
    def is_long(self) -> bool:
        """Whether it needs a line to itself on a phone."""
        return len(self.text) > 24 or len(self.note) > 40


@dataclass(frozen=True)
class Column:
    title: str
    note: str = ""
    numeric: bool = True
    model: str | None = None


@dataclass(frozen=True)
class Table(Block):
    """The first cell of each row names it."""

    title: str
    hint: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    printed: int | None = None  # the PDF holds only this many rows; with 0 the table is folded on screen
    total: int | None = None  # how many rows there would be, if `rows` is only the first of them
    rest: str = "metrics.csv"  # where the others are
    footnotes: Sequence[str] = ()

    @property
    def left_out(self) -> int:
        return max((self.total or 0) - len(self.rows), 0)


@dataclass(frozen=True)
class Text(Block):
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Fact:
    label: str
    text: str
    outcome: str | None = None
    view: str = ""  # the address of the view that explains it


@dataclass(frozen=True)
class Facts(Block):
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Code(Block):
    title: str
    text: str


@dataclass(frozen=True)
class Notes(Block):
    markdown: str


@dataclass(frozen=True)
class Panel:
    """One chart, drawn."""

    id: str
    name: str
    which: dict[str, str]
    span: str  # of the column: third, half, wide (two thirds) or full
    url: str
    alt: str
    width: float  # millimetres
    height: float
    frames: tuple[Frame, ...]
    tips: tuple[Tip, ...]
    narrow: "Panel | None" = None  # the same chart for a phone


@dataclass(frozen=True)
class Figure:
    """One chart, or the same chart for several models or classes."""

    title: str
    hint: str
    panels: Sequence[Panel]
    beside: bool = False  # the caption takes the first third of the first row


@dataclass(frozen=True)
class Figures(Block):
    """One figure, or two of one panel each that stand side by side."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Matrix:
    model: str
    name: str
    values: dict[str, str]  # tn, tn_share and so on, the rates, and "threshold"


@dataclass(frozen=True)
class Matrices(Block):
    """Binary confusion matrices."""

    title: str
    hint: str
    negative: str
    positive: str
    rates: dict[str, str]  # metric → label
    matrices: Sequence[Matrix]


@dataclass(frozen=True)
class Pointer:
    """A ring or an upright line that a slider moves over a panel."""

    panel: str
    ring: bool
    boxes: list[tuple[float, float, float] | None]  # at each threshold: left, top and height, in % of the panel


@dataclass(frozen=True)
class Track:
    """One model's results at each of its thresholds, ready to be shown."""

    model: str
    name: str
    thresholds: list[float]
    texts: dict[str, list[str]]  # a key of Matrix.values → its text at each threshold
    rates: dict[str, list[float | None]]  # those that a target can be set on
    best: dict[str, int]  # metric → the position of its best threshold
    pointers: list[Pointer]


@dataclass(frozen=True)
class Slider(Block):
    """The thresholds of the models that share a scale."""

    label: str
    stops: list[float]
    start: int
    targets: dict[str, str]  # metric → label
    best: dict[str, str]  # metric → the label of its button
    tracks: list[Track]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
