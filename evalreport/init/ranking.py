"""A draft for ranked lists: TREC's and BEIR's files, or tables with a row for each query and document."""

import re
from pathlib import Path
from typing import Any

from evalreport.files.locations import list_parts
from evalreport.files.remote import is_url
from evalreport.init import names, paths
from evalreport.init.draft import Draft, FoundSource, Given, Model, Question, assembled, one_of
from evalreport.init.sample import TableSample

_FIRST_LINE = re.compile(rb"\s*(\S+\s+Q0\s|query-id\tcorpus-id\t)")
_BY_QUERY = ["query", "id", "score"]


def is_trecs(path: str) -> bool:
    """By its name or its first line. Judgments alone look like any four columns."""
    if names.has_word(paths.file_name(path), "qrels?") or ".trec" in paths.file_name(path):
        return True
    if is_url(path):
        return False
    try:
        with list_parts(path, Path())[0].open() as file:
            return bool(_FIRST_LINE.match(file.read(1000)))
    except OSError:  # reading it as a table will say why
        return False


def task_of(sources: list[FoundSource]) -> str | Question | None:
    """Rows that share a query are a list, but may as well be judged one by one."""
    queries = [_named(source.sample, names.QUERY) for source in sources]
    if not all(queries) or sources[0].sample[queries[0][0]].is_unique:
        return None
    if not any(names.output_role(name) == "score" for source in sources for name in source.sample.names):
        return None
    if all(set(_named(source.sample, names.DOCUMENT)) - {"id"} for source in sources):
        return "ranking"
    text = f'Rows share a "{queries[0][0]}". Is each query a ranked list, or is each row judged alone?'
    return Question("task", text, ["ranking", "binary", "regression"])


def find_judgments(sources: list[FoundSource]) -> FoundSource | Question | None:
    bare = [source for source in sources if not _scores(source.sample)]
    if not bare and all(_named(source.sample, names.GRADE) for source in sources):
        return None
    named = [source for source in sources if names.is_truth_file(source.file_name)]
    whole = [source for source in sources if not any(source.sample[n].has_fractions for n in _scores(source.sample))]
    found = next((group[0] for group in (bare, named, whole) if len(group) == 1), None)
    return found or Question("truth", "Which file holds the judgments?", [source.path for source in bare or sources])


def draft_ranking(sources: list[FoundSource], truth: FoundSource | None, given: Given) -> Draft:
    wanted = given.get("columns", {})

    def column(sample: TableSample, role: str, candidates: list[str], held: str) -> Any:
        if role in wanted and (name := sample.spelled(str(wanted[role]))):
            return name
        if not candidates:
            advice = f"Name it with --set columns.{role}=COLUMN, or the file with the judgments with --truth."
            raise sample.lacks(f"looks like the {held}", advice)
        return one_of(f"columns.{role}", f"Which column holds the {held}?", candidates)

    def roles(source: FoundSource, graded: bool) -> dict[str, Any]:
        sample = source.sample
        query = column(sample, "query", _named(sample, names.QUERY), "queries")
        found = {"query": query, "id": column(sample, "id", _named(sample, names.DOCUMENT), "documents")}
        # JSON by query has no column names: its numbers are whichever role is asked for.
        if graded and not (source is truth and ".json" in source.file_name and sample.names == _BY_QUERY):
            grades = _named(sample, names.GRADE) or (_scores(sample) if source is truth else [])
            found["label"] = column(sample, "label", grades, "grades")
        return found

    models: list[Model] = []
    for source in sources:
        own, scores = roles(source, graded=not truth), _scores(source.sample)
        if len(sources) == 1 and len(scores) > 1 and "score" not in wanted:
            models += [(names.stem(name) or name, source, source.keys(own | {"score": name})) for name in scores]
        else:
            own["score"] = column(source.sample, "score", scores, "scores")
            models.append((source.name, source, source.keys(own)))
    judgments = {"truth": truth.entry(truth.keys(roles(truth, graded=True)))} if truth else {}
    return assembled({"task": "ranking"} | judgments, models, truth, given).suggest("ndcg@10")


def _named(sample: TableSample, patterns: tuple[str, ...]) -> list[str]:
    """The columns that fit the first pattern that any fits."""
    fitting = ([name for name in sample.names if re.fullmatch(pattern, names.plain(name))] for pattern in patterns)
    return next(filter(None, fitting), [])


def _scores(sample: TableSample) -> list[str]:
    named = [name for name in sample.names if names.output_role(name) and sample[name].numbers is not None]
    return [name for name in named if not names.stem(name)] or named
