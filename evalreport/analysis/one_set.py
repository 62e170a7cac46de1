"""One test set, measured as if it were alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from evalreport.analysis import facts, slices
from evalreport.analysis.changes import changed_rows
from evalreport.analysis.estimates import Tables, tabulate
from evalreport.analysis.notes import with_notes
from evalreport.analysis.outliers import dominating_rows, with_certain_models
from evalreport.analysis.serial import allow_for_serial_errors
from evalreport.analysis.suspect_outputs import mix_ups, undefined_by_models
from evalreport.analysis.thresholds import Policy, about_rules, decide
from evalreport.analysis.verdict import with_standings
from evalreport.config import Config
from evalreport.engine.plan import Plan, is_main
from evalreport.engine.rowset import RowSet
from evalreport.engine.scopes import ScopeTally, scope_names
from evalreport.errors import InputError
from evalreport.result import ChartData, Evidence, Provenance, Result, Slice, SliceInfo
from evalreport.tasks.custom import check_custom
from evalreport.tasks.task import Overview


@dataclass(frozen=True)
class Measured:
    """One set's result before any gate, with what it was made from."""

    result: Result
    plan: Plan
    rows: RowSet
    policies: Sequence[Policy]
    tables: Tables
    overall: ScopeTally  # with the first output's tally alone, since there may be hundreds of sets

    @property
    def name(self) -> str:
        return self.plan.predictions.test_set or ""


def measure(config: Config, plan: Plan, rows: RowSet, lent: Mapping[str, Policy], provenance: Provenance) -> Measured:
    """`lent` has the thresholds that were fitted on another set."""
    rows, policies = decide(plan, rows, config.costs, lent)
    plan, about_order = allow_for_serial_errors(with_certain_models(plan, rows), rows)
    measured = _unjudged(config, plan, rows, policies, provenance)
    gated = [gate.metric for gate in config.gates]
    result = with_standings(measured.result, gated)
    from_rows = [
        *mix_ups(plan, rows, policies),
        *dominating_rows(plan, rows, result, gated),
        *undefined_by_models(plan, rows, result, gated),
        *about_order,
        *facts.left_out(plan),
        *plan.task.findings(result),
        *about_rules(plan, policies),
    ]
    return replace(measured, result=with_notes(result, bool(gated), from_rows, plan.predictions.findings))


def _tabulated(
    config: Config, plan: Plan, rows: RowSet, policies: Sequence[Policy]
) -> tuple[Tables, ScopeTally, list[SliceInfo]]:
    """Lets go of each slice's tallies as soon as its rows of the tables are made."""
    scopes = zip(scope_names(plan.predictions), rows.tallies(plan), strict=True)
    _, overall = next(scopes)
    if not overall.tallies:
        raise InputError(f"{config.where('columns')}: every row's weight is 0.\nName another column as `weight`.")
    by_model = {
        name: overall.tallies[trainings.start : trainings.stop]
        for name, trainings in zip(plan.names, plan.trainings, strict=True)
    }
    check_custom(plan.job.functions, by_model, not config.main_set or is_main(config, plan.predictions))
    infos = []

    def each() -> Iterator[tuple[Slice | None, ScopeTally]]:
        yield None, overall
        for name, scope in scopes:
            assert name
            infos.append(slices.slice_info(plan, name, scope))
            yield name, scope

    return tabulate(plan, policies, each()), overall, infos


def _unjudged(config: Config, plan: Plan, rows: RowSet, policies: Sequence[Policy], provenance: Provenance) -> Measured:
    """The numbers and the chart data."""
    tables, overall, slice_infos = _tabulated(config, plan, rows, policies)
    predictions = plan.predictions
    first_trainings = {
        name: overall.tallies[trainings[0]] for name, trainings in zip(plan.names, plan.trainings, strict=True)
    }
    charted = {name: first_trainings[name] for name in facts.charted_models(plan, tables)}
    overview = Overview(charted, predictions.classes, plan.metrics, facts.notable_classes(plan, tables))
    tolerance = plan.task.tolerance(first_trainings[plan.names[plan.baseline]])
    deciding = [
        i
        for i, model in enumerate(predictions.models)
        if "decisions" in plan.task.can_give(model) and not policies[i].unmet
    ]
    changes, changed = changed_rows(plan, rows, deciding, slice_infos, tolerance)
    charts = plan.task.charts(overview) if plan.job.charted else ChartData()

    result = Result(
        task=config.task,
        title=config.title or config.name,
        description=config.description,
        period=config.period or provenance["time"],
        rows=predictions.rows,
        unit=plan.spec.unit,
        baseline=plan.names[plan.baseline],
        primary=plan.primary,
        level=plan.level,
        settings=facts.settings(config, predictions),
        models=[facts.model_info(model, policy) for model, policy in zip(predictions.models, policies, strict=True)],
        classes=facts.class_infos(plan, overview),
        metrics=facts.metric_infos(plan),
        shown=list(plan.shown),
        verdict="described",
        leaders=None,
        thresholds=facts.thresholds(plan, policies),
        gates=[],
        estimate_rows=tables.estimates,
        comparison_rows=tables.comparisons,
        trivial=facts.blind_guess(plan, rows, overview),
        slices=slice_infos,
        regressions=[],
        changes=changes,
        changed_rows=changed,
        repeats=tables.repeats,
        folds=[],
        frontiers={},
        charts=charts | facts.invalid_answers(predictions, with_text=bool(config.examples)),
        evidence=Evidence(
            matched_by=predictions.matched_by,
            weighted=predictions.weighted,
            groups=predictions.groups,
            unlabelled=predictions.unlabelled,
            dropped=predictions.dropped,
            rank_error=rows.rank_error,
        ),
        provenance=provenance,
    )
    return Measured(result, plan, rows, policies, tables, replace(overall, tallies=overall.tallies[:1]))
