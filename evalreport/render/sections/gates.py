"""Every gate, the worst first."""

from collections.abc import Iterator, Sequence

from evalreport.render import cells, gates, words
from evalreport.render.addresses import address_of
from evalreport.render.blocks import Block, Cell, Column, Table
from evalreport.result import GateResult, Result

PRINTED, LISTED = 14, 400
PASSES = 25  # after this many passed gates, the further ones tell a reader nothing


def blocks(result: Result) -> Iterator[Block]:
    if not result.gates:
        return
    ordered = gates.worst_first(result)
    open_or_failed = sum(gate["outcome"] != "pass" for gate in ordered)
    several = len({gate["model"] for gate in ordered}) > 1
    whose = "" if several else f" of {words.quoted_names(result)[ordered[0]['model']]}"
    listed = ordered[: min(open_or_failed + PASSES, LISTED)]
    yield table(result, listed, len(ordered), f"Gates{whose}: {gates.tally(result)}", named=several)


def table(result: Result, listed: Sequence[GateResult], total: int, title: str, named: bool = False) -> Table:
    """If `named`, it has a column for the models."""
    rows = []
    for gate in listed:
        write, rule = gates.digits(result, gate), gates.rule(result, gate)
        if gate["decide_by"] == "estimate":
            rule += ", by the estimate alone"
        rows.append(
            [
                Cell(words.subject(result, gate, 120), rule, view=address_of(gate)),
                *([cells.marked_name(result, gate["model"], 26)] if named else []),
                Cell(*gates.found(gate, write), value=gate["value"]),
                Cell(write.change(gate["margin"]), value=gate["margin"]),
                Cell(gates.outcome(gate), _remedy(result, gate), outcome=gate["outcome"]),
            ]
        )
    hint = "The margin is how far the value lies inside (+) or outside (−) the limit."
    if any(gate["decide_by"] != "estimate" for gate in listed):
        hint = f"A gate passes if its whole interval meets the limit and fails if none of it does. {hint}"
    columns = [
        Column("Gate", numeric=False),
        *([Column("Model", numeric=False)] if named else []),
        Column("Found", words.interval_name(result) if any(row[-3].note for row in rows) else ""),
        Column("Margin"),
        Column("Outcome", numeric=False),
    ]
    return Table(title, hint, columns, rows, printed=PRINTED, total=total, rest="result.json")


def _remedy(result: Result, gate: GateResult) -> str:
    return gates.remedy(result, gate) if gate["reason"] or gate["rows_needed"] else ""
