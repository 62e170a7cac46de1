"""The sections after page 1. Each is a function from a Result to blocks; one that gives none is left out."""

from collections.abc import Callable, Iterable

from evalreport.render.blocks import Block, Notes, Section
from evalreport.render.figures import figures
from evalreport.render.sections import appendix, changes, classes, decisions, gates, history, metrics, slices, sweep
from evalreport.render.style import SECTION_NAMES
from evalreport.result import Result

SECTIONS: dict[str, tuple[str, Callable[[Result], Iterable[Block]]]] = {
    "notes": ("Notes", lambda result: [Notes(notes)] if (notes := result.style.get("notes")) else []),
    "gates": ("Gates", gates.blocks),
    "ranking": ("Ranking", sweep.blocks),
    "metrics": ("Metrics", metrics.blocks),
    "history": ("History", history.blocks),
    "decisions": ("Decisions and thresholds", decisions.blocks),
    "classes": ("Classes", classes.blocks),
    "errors": ("Errors", lambda result: figures(result, "errors", "error_by_range", "predicted", "residuals")),
    "calibration": ("Scores and calibration", lambda result: figures(result, "scores", "calibration")),
    "slices": ("Slices", slices.blocks),
    "changes": ("Changed rows", changes.blocks),
    "about": ("The models", appendix.about),
    "method": ("Method", appendix.method),
    "provenance": ("Provenance", appendix.provenance),
}


def sections(result: Result) -> list[Section]:
    # A saved result may name a section that only a later version has.
    names = [name for name in result.style.get("sections", SECTION_NAMES) if name in SECTIONS]
    built = (Section(name, SECTIONS[name][0], list(SECTIONS[name][1](result))) for name in names)
    return [section for section in built if section.blocks]
