"""The look that pages and charts share: type sizes, colours, and how each model is marked."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from urllib.parse import quote

from evalreport.result import Estimate, Result

SMALL, LABEL = 8.0, 9.0  # charts' type sizes, in points

INK = "#1f2429"
MUTED = "#59626b"
REST = "#b3b9bf"  # the models that are not featured
RULE = "#e4e7ea"
PAPER = "#ffffff"
BETTER = "#0b6aa8"
WORSE = "#b8430b"

# Charts are drawn once, for white paper. A dark page shows them, and its own model marks, through this CSS filter.
DARK_FILTER = "invert(0.9) hue-rotate(180deg)"

# Closed outlines around (0, 0) with y upward, of about equal weight. The circle has no corners.
MARKERS: dict[str, tuple[tuple[float, float], ...]] = {
    "circle": (),
    "square": ((-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)),
    "triangle": ((-1.15, -0.85), (1.15, -0.85), (0, 1.2)),
    "diamond": ((-1.22, 0), (0, -1.22), (1.22, 0), (0, 1.22)),
    "wedge": ((-1.15, 0.85), (0, -1.2), (1.15, 0.85)),
    "arrow": ((-0.85, -1.15), (1.2, 0), (-0.85, 1.15)),
    "bowtie": ((-1.05, -1), (0, -0.3), (1.05, -1), (1.05, 1), (0, 0.3), (-1.05, 1)),
}

# Okabe and Ito's colours, ordered so that neighbours also differ in grey. The first is the baseline's.
_STYLES: tuple[tuple[str, str, tuple[float, ...]], ...] = (
    ("#3a4047", "square", (3.2, 1.6)),
    ("#0072b2", "circle", ()),
    ("#e09600", "triangle", (6, 1.4)),
    ("#009e73", "diamond", (1.1, 1.1)),
    ("#cc79a7", "wedge", (5, 1.2, 1.1, 1.2)),
    ("#d55e00", "arrow", (2.2, 1)),
    ("#56b4e9", "bowtie", (4, 1, 1, 1, 1, 1)),
)
FEATURED_OF_MANY = 5


@dataclass(frozen=True)
class Look:
    """How one model is drawn, everywhere."""

    colour: str
    marker: str  # a key of MARKERS
    dash: tuple[float, ...]  # lengths on and off, in line widths; empty for a solid line
    featured: bool

    @property
    def symbol(self) -> str:
        """The marker as a data URL."""
        corners = "L".join(f"{x:g} {-y:g}" for x, y in MARKERS[self.marker])
        path = f"M{corners}Z" if corners else "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0 -1 0Z"
        shape = f'<path d="{path}" fill="{self.colour}"/>'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1.3 -1.3 2.6 2.6">{shape}</svg>'
        return f"data:image/svg+xml,{quote(svg)}"


ALONE = Look(*_STYLES[1], featured=True)


def tint(colour: str, strength: float) -> str:
    """The colour thinned with paper."""
    return "#" + "".join(f"{round(255 - (255 - part) * strength):02x}" for part in bytes.fromhex(colour[1:]))


def badness(result: Result, estimate: Estimate | None) -> float:
    """The value, turned so that less is better. Without one, the worst."""
    if estimate is None or (value := estimate["value"]) is None:
        return inf
    return turned(value, result.metrics[estimate["metric"]]["direction"])


def turned(value: float, direction: str) -> float:
    """So that less is better."""
    return {"higher": -value, "zero": abs(value)}.get(direction, value)


def ranked(result: Result, metric: str | None = None) -> list[str]:
    """All models, the best on a metric (the primary) first and those without a value last."""
    models = (model["name"] for model in result.models)
    return sorted(models, key=lambda model: badness(result, result.estimate(model, metric or result.primary)))


def featured(result: Result) -> list[str]:
    """The models drawn in colour: the baseline, then in config order all others or, of many, the best few."""
    others = [model["name"] for model in result.models if model["name"] != result.baseline]
    if len(others) >= len(_STYLES):
        best = [model for model in ranked(result) if model != result.baseline][: FEATURED_OF_MANY - 1]
        others = [model for model in others if model in best]
    return [result.baseline, *others]


def looks(result: Result) -> dict[str, Look]:
    """Every model's look, in config order."""
    chosen = styled(featured(result), alone=len(result.models) == 1)
    return {model["name"]: chosen.get(model["name"], Look(REST, "circle", (), False)) for model in result.models}


def styled(models: Iterable[str], alone: bool) -> dict[str, Look]:
    """The looks of featured models, the baseline first. One that stands `alone` is not drawn as a baseline."""
    return {model: Look(*style, True) for model, style in zip(models, _STYLES[1:] if alone else _STYLES, strict=False)}
