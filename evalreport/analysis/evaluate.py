"""From aligned predictions to a Result."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.analysis.digest import rows_digest
from evalreport.analysis.discovery import with_discovered
from evalreport.analysis.gates import check_gates
from evalreport.analysis.one_set import measure
from evalreport.analysis.sets import side_by_side
from evalreport.analysis.slices import with_named_slices
from evalreport.analysis.thresholds import lent_policies
from evalreport.analysis.verdict import with_verdicts
from evalreport.config import Config
from evalreport.engine.plan import make_plan
from evalreport.engine.rowset import RowSet
from evalreport.engine.size import within_bounds
from evalreport.metrics.catalogue import PSI
from evalreport.predictions import Predictions
from evalreport.result import Provenance, Result


def analyse(config: Config, sets: Sequence[tuple[Predictions, RowSet]], provenance: Provenance) -> Result:
    """Everything but the history. `sets` are the test sets, the main one first."""
    if not config.period and any(gate.against for gate in config.gates):
        provenance = provenance | {"rows_digest": rows_digest(sets)}
    plans = within_bounds(config, [make_plan(config, predictions) for predictions, _ in sets])
    planned = [(plan, rows) for plan, (_, rows) in zip(plans, sets, strict=True)]
    lent = lent_policies(config, planned)
    measured = [measure(config, plan, rows, own, provenance) for (plan, rows), own in zip(planned, lent, strict=True)]

    result = side_by_side(config, measured) if config.sets else measured[0].result
    result = with_named_slices(config, result)
    if config.discover:
        result = with_discovered(config, result, measured)

    gates = check_gates(config.gates, result, {PSI.name: PSI, **measured[0].plan.metrics})
    return with_verdicts(replace(result, gates=gates))
