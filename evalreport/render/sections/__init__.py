"""The sections after page 1. Each is a function from a Result to blocks, and the charts that name it."""

from collections.abc import Callable, Iterable

from evalreport.render import words
from evalreport.render.blocks import Block, Figures, Notes, Section
from evalreport.render.figures import figures
from evalreport.render.sections import (
    appendix,
    changes,
    classes,
    deciles,
    decisions,
    discovered,
    fairness,
    gates,
    history,
    metrics,
    ranking,
    sets,
    slices,
)
from evalreport.result import Result

# In their default order.
SECTIONS: dict[str, tuple[str, Callable[[Result], Iterable[Block]]]] = {
    "notes": ("Notes", lambda result: [Notes(notes)] if (notes := result.style.get("notes")) else []),
    "gates": ("Gates", gates.blocks),
    "ranking": ("Ranking", ranking.blocks),
    "metrics": ("Metrics", metrics.blocks),
    "sets": ("Test sets", sets.blocks),
    "history": ("History", history.blocks),
    "decisions": ("Decisions and thresholds", decisions.blocks),
    "deciles": ("Top of the ranking", deciles.blocks),
    "classes": ("Classes", classes.blocks),
    "errors": ("Errors", lambda result: []),
    "calibration": ("Scores and calibration", lambda result: []),
    "fairness": ("Rates by group", fairness.blocks),
    "slices": ("Slices", slices.blocks),
    "discovered": ("Search for weak slices", discovered.blocks),
    "changes": ("Changed {units}", changes.blocks),
    "about": ("The models", appendix.about),
    "method": ("Method", appendix.method),
    "provenance": ("Provenance", appendix.provenance),
}


def sections(result: Result) -> list[Section]:
    # A saved result may name a section that only a later version has.
    names = [name for name in result.style.get("sections", SECTIONS) if name in SECTIONS]
    return [section for name in names if (section := _section(result, name)).blocks]


def _section(result: Result, name: str) -> Section:
    """Its charts come last, unless it places them itself."""
    title, make = SECTIONS[name]
    blocks = list(make(result))
    placed = any(isinstance(block, Figures) for block in blocks)
    title = title.format(units=words.units(result))
    return Section(name, title, blocks if placed else [*blocks, *figures(result, name)])
