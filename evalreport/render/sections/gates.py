"""Every gate, the worst first."""

from collections.abc import Iterator

from evalreport.render import gates, words
from evalreport.render.blocks import Block, Cell, Column, Table
from evalreport.result import GateResult, Result

PRINTED, LISTED = 14, 400


def blocks(result: Result) -> Iterator[Block]:
    if not result.gates:
        return
    ordered, names = gates.worst_first(result), words.short_names(result, 26)
    several = len({gate["model"] for gate in ordered}) > 1
    rows = []
    for gate in ordered[:LISTED]:
        write = gates.digits(result, gate)
        rule = gates.rule(gate) + ", by the estimate alone" * (gate["decide_by"] == "estimate")
        rows.append(
            [
                Cell(gates.subject(result, gate), rule),
                *[Cell(names[gate["model"]], model=gate["model"])] * several,
                Cell(*gates.found(gate, write), value=gate["value"]),
                Cell(write.change(gate["margin"]), value=gate["margin"]),
                Cell(gates.outcome(gate), _remedy(gate), outcome=gate["outcome"]),
            ]
        )
    whose = "" if several else f" of “{names[ordered[0]['model']]}”"
    yield Table(
        f"Gates{whose}: {gates.tally(result)}",
        "A gate passes if its whole interval meets the limit and fails if none of it does. "
        * any(gate["decide_by"] != "estimate" for gate in ordered)
        + "The margin is how far the value lies inside (+) or outside (−) the limit.",
        [
            Column("Gate", numeric=False),
            *[Column("Model", numeric=False)] * several,
            Column("Found", words.interval_name(result) * any(row[-3].note for row in rows)),
            Column("Margin"),
            Column("Outcome", numeric=False),
        ],
        rows,
        printed=PRINTED,
        total=len(ordered),
        rest="result.json",
    )


def _remedy(gate: GateResult) -> str:
    return gates.remedy(gate) if gate["reason"] or gate["rows_needed"] else ""
