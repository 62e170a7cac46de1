"""A draft for items that already have a score: the logs of lm-evaluation-harness, Inspect, HumanEval and the like."""

import re
from collections import defaultdict
from itertools import islice, product
from pathlib import Path
from typing import Any

from evalreport.errors import InputError
from evalreport.files.locations import list_parts
from evalreport.init import names, paths
from evalreport.init.draft import Draft, FoundSource, Given, Model, Question, assembled, one_of
from evalreport.init.reading import sample_of
from evalreport.init.sample import TableSample
from evalreport.init.sources import find_ids
from evalreport.text import listed

_MARKS = r"(is_)?(correct|passed|success|resolved|solved)|pass|exact_match|em|acc(uracy)?|reward|(judge|eval)_score"
_LOWER_IS_BETTER = "loss|errors?|wer|cer|perplexity|cost|latency|toxicity"
_LM_EVAL = re.compile(r"(.*?samples_)([^/]+)_\d{4}-\d\d-\d\dT[^_/]*(\.jsonl)")
_INSPECTS_OWN = ("id", "input", "target", "total_tokens", "total_time")
_MOST_CLASSES = _MOST_CHOICES = 20


def with_logs_joined(files: list[str]) -> list[str]:
    """lm-evaluation-harness writes a file for each task. Those of one model become a pattern."""
    by_folder = defaultdict(list)
    for found in filter(None, map(_LM_EVAL.fullmatch, files)):
        by_folder[found[1]].append(found)
    pattern_of: dict[str, str] = {}
    for start, logs in by_folder.items():
        if len(tasks := sorted({log[2] for log in logs})) > 1:
            benchmark = "_".join(paths.common_start([task.split("_") for task in tasks]))
            pattern = start + (f"{benchmark}_{{subtask}}" if benchmark else "{benchmark}") + "_*.jsonl"
            if not len(tasks) == len(logs) == len(list_parts(pattern, Path())):
                raise InputError(
                    f"{start}*: these are logs of {listed(tasks)}, but a task has several or the folder holds more.\n"
                    "Name one log for each model, or folders with one for each task."
                )
            pattern_of |= {log[0]: pattern for log in logs}
    return list(dict.fromkeys(pattern_of.get(file, file) for file in files))


def task_of(sources: list[FoundSource], given: Given) -> str | Question | None:
    """Whether the files hold marks, and no labels that a prediction could be held against."""
    wanted, samples = given.get("columns", {}), [source.sample for source in sources]
    if wanted.keys() & {"label", "prediction"} or "positive" in given:
        return None
    if all(_is_inspects(sample) or _is_lm_evals(sample) for sample in samples):
        return "scored"
    marks = [_marks(sample) or [sample.spelled(wanted.get("score", "score")) or ""] for sample in samples]
    if not all(own[0] for own in marks):
        return None
    others = [sample[n] for sample, own in zip(samples, marks, strict=True) for n in sample.names if n not in own]
    labels = [one for one in others if names.label_rank(one.name) < names.UNNAMED]
    outputs = [one for one in others if names.output_role(one.name)]
    # A gold answer in free text is no class.
    has_classes = any(one.variety <= _MOST_CLASSES or one.has_fractions for one in labels)
    if any(one.is_probability for one in outputs):  # whose label or decision the mark may be
        return None
    if all(map(_marks, samples)):
        return None if outputs and has_classes else "scored"
    whole = not any(sample[own[0]].has_fractions for sample, own in zip(samples, marks, strict=True))
    if whole and labels and not has_classes and all(one.numbers is None for one in labels):
        return "scored"
    if labels or outputs or any(one.variety == 2 for one in others):  # two values may be a label of any name
        return None
    text = "There are no labels. Is each score an item's own mark? For a classifier's, name the --truth instead."
    return "scored" if whole else Question("task", text, ["scored"])


def draft_scored(sources: list[FoundSource], truth: FoundSource | None, given: Given) -> Draft:
    ids = find_ids([*sources, *filter(None, [truth])], given, may_repeat=True)
    config: dict[str, Any] = {"task": "scored"}
    score, logs = given.get("columns", {}).get("score"), [sources[0].sample]
    if sources[0].has_field("benchmark"):  # each has its own metrics and filters
        by_set = {part.fields["benchmark"]: sample_of(part.name, given) for part in list_parts(sources[0].path, Path())}
        logs, config["sets"] = list(by_set.values()), "benchmark"
        found = {name: _score(log, name) for name, log in by_set.items()}
        score = score if isinstance(score, str) else found | (score or {})
    scores = [score or _score(source.sample) for source in sources]
    models: list[Model] = []
    for source, key, own in zip(sources, ids, scores, strict=False):
        roles = {"id": ["subtask", key] if source.has_field("subtask") else key, "score": own}
        models.append((source.name, source, source.keys(roles)))
    if isinstance(scores[0], str) and names.has_word(scores[0], _LOWER_IS_BETTER):
        config["better"] = Question("better", f'Is a lower "{scores[0]}" better?', ["lower", "higher"])
    keyed = (source.sample[key] for source, key in zip(sources, ids, strict=False) if key in source.sample.names)
    filters = list(dict.fromkeys(tuple(log["filter"].counts) for log in logs if _is_lm_evals(log)))
    if any(len(own) > 1 for own in filters):
        picks = islice(product(*filters), _MOST_CHOICES)
        choices = [{"filter": list(dict.fromkeys(pick)) if len(pick) > 1 else pick[0]} for pick in picks]
        config["where"] = Question("where", "Each document has a row for each filter. Which counts?", choices)
    elif not sources[0].runs and "where" not in given and not all(column.is_unique for column in keyed):
        text = f'"{ids[0]}" repeats. Are those rows samples of one item? If not, pick rows with `where`.'
        config["samples"] = ids[0] == "task_id" or Question("samples", text, [True])  # HumanEval's always are
    if ids[0] is None and len(ids) > 1:
        config["match"] = Question("match", "There are no ids. Do all files list the items in one order?", ["position"])
    if truth:
        config["truth"] = truth.entry(truth.keys({"id": ids[-1]}))
    return assembled(config, models, truth, given).suggest("mean")


def _score(sample: TableSample, benchmark: str | None = None) -> Any:
    if _is_lm_evals(sample):
        candidates = sample["metrics"].rows.text_lists("metrics").flatten().unique().to_pylist()
    elif name := sample.spelled("score"):
        candidates = [name] if _is_inspects(sample) else [name, *_marks(sample)]
    elif _is_inspects(sample):
        candidates = [name for name in sample.names if name not in _INSPECTS_OWN and not name.startswith("metadata")]
    else:
        candidates = _marks(sample)
    if not candidates:
        raise sample.lacks("looks like a score", "Name it with --score.")
    if benchmark:
        return one_of(f"columns.score.{benchmark}", f'Which score is to be compared on "{benchmark}"?', candidates)
    return one_of("columns.score", "Which score is to be compared?", candidates)


def _marks(sample: TableSample) -> list[str]:
    named = (sample[name] for name in sample.names if re.fullmatch(_MARKS, names.plain(name)))
    return [one.name for one in named if one.has_lists or one.numbers is not None or set(one.keys) <= {"0", "1", ""}]


def _is_inspects(sample: TableSample) -> bool:
    return set(_INSPECTS_OWN) <= set(sample.names) and any(sample[name].has_lists for name in sample.names)


def _is_lm_evals(sample: TableSample) -> bool:
    return {"doc_id", "filter", "metrics"} <= set(sample.names)
