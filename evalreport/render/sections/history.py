"""The trend along the periods, and what changed since the run before."""

from collections.abc import Iterator

from evalreport.render import gates, words
from evalreport.render.blocks import Block, Fact, Facts, Text
from evalreport.render.figures import Chart, arranged, variants
from evalreport.result import Result

NOTES = 6


def blocks(result: Result) -> Iterator[Block]:
    if not (history := result.history):
        return
    if history["previous"]:
        changes = " ".join(history["changes"]) or "Nothing changed in the models, the data or the config."
        yield Facts([Fact("Previous run", words.date(history["previous"])), Fact("Since then", changes)])
    yield from (Text(note, warning=True) for note in history["notes"][:NOTES])
    if (more := len(history["notes"]) - NOTES) > 0:
        yield Text(f"result.json holds {words.plural(more, 'more note')} on earlier runs.")
    yield from arranged(result, trends(result)[1:])


def trends(result: Result) -> list[Chart]:
    """The first is page 1's: that of the gate that stopped the run, or else the primary's."""
    deciding = gates.worst_first(result)[0]["metric"] if result.exit_status else result.primary
    return sorted(variants(result, "trend"), key=lambda chart: chart[1]["metric"] != deciding)
