"""From judgments and scored documents to a value of each metric for each query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.align.columns import CompactColumn
from evalreport.align.decoding import LARGEST, either, numbers
from evalreport.align.ids import hashes
from evalreport.align.parts import TRUTH, Part
from evalreport.align.roles import Reading, Roles, Use, columns_of
from evalreport.align.rows import Counts
from evalreport.arrays import first
from evalreport.config.schema import Config
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.files.pieces import in_threads
from evalreport.rows import Array
from evalreport.tasks.items.decoding import ItemDecoding, folded, units_of
from evalreport.tasks.ranking.lists import Documents, look_up, places_within, rows_among
from evalreport.tasks.ranking.metrics import CHARTED, PRIMARY, Judged, computed

_JUDGED, _RELEVANT = "judged documents", "relevant documents"
_HIGHEST_EXPONENT = 100


@dataclass(frozen=True)
class Judgments:
    keys: Array  # of query and document, sorted
    grades: Array  # beside them
    queries: Array  # the hashes of the judged ones, sorted
    ideal: Judged  # every judged document, the best first


class RankingDecoding(ItemDecoding):
    header_example = "`header: [query, id, score]`, or `header: [query, id, rank]` for a run in MS MARCO's layout"

    def check_roles(self, reading: Reading, file: str, roles: Roles) -> None:
        if not columns_of(roles, "query"):
            raise InputError(
                f"{file} has no query column for {reading.owner}. Name it with `columns: {{query: …}}`. A TREC run has"
                " the fields `query Q0 document rank score tag`, and its judgments `query 0 document grade`."
            )
        holds_grades = Use("label") in roles and not reading.config.truth
        if not (columns_of(roles, "id") or holds_grades or reading.side_file):
            raise InputError(f"{file} has no column that names the documents. Name it with `columns: {{id: …}}`.")

    def repeats_ids(self, config: Config) -> bool:
        return True

    def fold(self, config: Config, parts: Sequence[Part], counts: Counts) -> list[Part]:
        graded = [
            part for part in parts if Use("label") in part.columns and (part.training == TRUTH or not config.truth)
        ]
        judgments = _judgments(config, [Documents(part, units_of(part)) for part in graded])
        results = list(in_threads(partial(_fold, config, judgments), parts))
        counts.unlabelled += len(np.unique(np.concatenate([unjudged for _, unjudged, _ in results])))
        counts.counted.update(
            {(_JUDGED, part.training.model): judged for part, _, judged in results if part.training.model}
        )
        counts.counted[_RELEVANT, ""] += int(judgments.ideal.relevant.sum())
        return [part for part, _, _ in results]

    def check_counts(self, parts: Sequence[Part], counts: Counts) -> None:
        for part in parts:
            if part.training.model and not counts.counted[_JUDGED, part.training.model]:
                judges = next(other for other in parts if Use("label") in other.roles)
                raise RowError(
                    part.where(0),
                    f"neither this nor any other document of {part.training} has a grade for its query in"
                    f" {judges.table.name}.\nCheck that both spell queries and documents alike (D7 is not 7).",
                )
        config = parts[0].reading.config
        if (least := config.task_settings["relevant"]) != 1 and not counts.counted[_RELEVANT, ""]:
            raise InputError(
                f"{config.where('relevant')}: no document has a grade of {least:g} or more, so every model would"
                " score 0. Lower `relevant`."
            )


def main_metric(config: Config) -> str:
    """The one by which a query is won or lost."""
    return config.primary if config.primary and config.primary in computed(config.named_metrics) else PRIMARY


def _judgments(config: Config, graded: Sequence[Documents]) -> Judgments:
    """What all files say together. A blank grade is no judgment."""
    keys = np.concatenate([documents.keys() for documents in graded])
    grades = np.concatenate([_grades(config, documents.part) for documents in graded])
    queries = np.concatenate([hashes(documents.queries.ids)[documents.queries.of_row] for documents in graded])
    rows = np.flatnonzero(~np.isnan(grades))
    rows = rows[np.argsort(keys[rows])]
    again = keys[rows[1:]] == keys[rows[:-1]]
    if (at := first(again & (grades[rows[1:]] != grades[rows[:-1]]))) is not None:
        raise RowError(*_disagreement(graded, sorted(rows[at : at + 2]), grades))
    rows = np.delete(rows, np.flatnonzero(again))
    judged, codes = np.unique(queries[rows], return_inverse=True)
    best_first = np.lexsort((-grades[rows], codes))
    codes = codes[best_first]
    ideal = _judged(config, codes, places_within(codes) + 1, grades[rows[best_first]], np.bincount(codes))
    return Judgments(keys[rows], grades[rows], judged, ideal)


def _grades(config: Config, part: Part) -> Array:
    highest = _HIGHEST_EXPONENT if config.task_settings["gain"] == "exponential" else LARGEST
    column = part.columns[Use("label")]
    return np.asarray(numbers(part, column, high=highest, fault="is too large for a grade.").values, np.float64)


def _disagreement(graded: Sequence[Documents], rows: Sequence[int], grades: Array) -> Iterator[object]:
    starts = np.cumsum([0, *(documents.part.size for documents in graded)])
    for row in rows:
        file = int(np.searchsorted(starts, row, "right")) - 1
        documents, own = graded[file], row - starts[file]
        yield from ("At ", documents.part.where(own), f", {documents.name(own)} has the grade {grades[row]:g}.\n")
    yield "The files disagree. Give the grades in a `truth` file, or check the `id` column."


def _judged(config: Config, queries: Array, ranks: Array, grades: Array, lengths: Array) -> Judged:
    gains = np.maximum(grades, 0)
    if config.task_settings["gain"] == "exponential":
        gains = 2**gains - 1
    return Judged(queries, ranks, gains, grades >= config.task_settings["relevant"], lengths)


def _fold(config: Config, judgments: Judgments, part: Part) -> tuple[Part, Array, int]:
    """Its judged queries, the hashes of a model's other queries, and how many of its documents are judged."""
    documents = Documents(part, units_of(part))
    queries, hashed = documents.queries, hashes(documents.queries.ids)
    places = look_up(judgments.queries, hashed)
    if part.reading.is_truth:
        return folded(part, queries, {}, places >= 0), hashed[:0], 0

    column = part.columns[Use("score")]
    blank = either(np.isnan(column.data))
    rows, judged = rows_among(judgments.keys, documents.keys())
    ranks = documents.ranks(rows, column.data if blank is None else np.where(blank, 0, column.data))
    codes = places[queries.of_row[rows]]
    lengths = np.zeros(len(judgments.queries))
    lengths[places[places >= 0]] = queries.add()[places >= 0]
    order = np.lexsort((ranks, codes))
    lists = _judged(config, codes[order], ranks[order], judgments.grades[judged[order]], lengths)

    wanted = computed([*config.named_metrics, *CHARTED.values()])
    # A query without judgments takes the 0 at the end, and is then left out.
    values = {
        name: np.append(family.values(lists, judgments.ideal, k), 0)[places] for name, (family, k) in wanted.items()
    }
    main = values[main_metric(config)]
    if blank is not None:
        main = np.where(queries.add(blank) > 0, np.nan, main)  # its list cannot be put in order
        named_by = queries.first_rows.copy()
        named_by[queries.of_row[blank]] = np.flatnonzero(blank)  # so that an error names the line at fault
        queries = replace(queries, first_rows=named_by)
    made = {Use("prediction"): main} | {Use("value", name): data for name, data in values.items()}
    columns = {use: CompactColumn(column.name, data) for use, data in made.items()}
    return folded(part, queries, columns, places >= 0), hashed[places < 0], len(rows)
