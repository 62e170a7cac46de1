"""A model's free facts: from the config, from a file beside its predictions, or from its MLflow run."""

import re
from collections.abc import Sequence

from evalreport.align.parts import Part
from evalreport.config.document import MAX_BYTES
from evalreport.config.loading import read_facts
from evalreport.errors import InputError
from evalreport.files.locations import list_parts
from evalreport.files.remote import is_url


def about(trainings: Sequence[Part]) -> dict[str, str]:
    """The facts of one model. Those in which its trainings differ, such as the seed, list each value."""
    values: dict[str, dict[str, None]] = {}
    for part in trainings:
        for name, value in _facts(part).items():
            values.setdefault(name, {})[value] = None
    return {name: ", ".join(found) for name, found in values.items()}


def _facts(part: Part) -> dict[str, str]:
    source, facts = part.reading.source, {}
    if isinstance(source.path, str) and source.path.startswith("runs:/"):
        from evalreport.files.mlflow_client import run_parameters

        facts = run_parameters(source.path)
    return facts | (source.about if isinstance(source.about, dict) else _from_file(part, source.about))


def _from_file(part: Part, written: str) -> dict[str, str]:
    """The file is looked for beside the predictions, then in the folders above them, up to the config's."""
    fields = {"model": part.training.model}
    if part.training.repeat:
        fields[part.reading.named[next(use for use in part.reading.named if use.role == "repeat")]] = (
            part.training.repeat
        )
    written = re.sub(r"\{(\w+)\}", lambda found: fields.get(found[1], found[0]), written)
    faults = []
    for path in _candidates(part, written):
        try:
            file = list_parts(path, part.reading.config.folder)[0]
            with file.open() as stream:
                content = stream.read(MAX_BYTES + 1)
        except InputError as fault:
            faults.append(fault)
        else:
            return read_facts(content, file.name)
    raise InputError(f"The `about` file of {part.training} cannot be read. {faults[0]}")


def _candidates(part: Part, written: str) -> list[str]:
    path = part.reading.source.path
    if not isinstance(path, str) or is_url(written) or written.startswith(("/", "~")):
        return [written]
    first = 0 if part.rows is None else part.rows[0]
    steps = [origin for origin in part.table.origins if origin.start <= first][-1].name.split("/")[:-1]
    if "://" in path and not re.search("[*{]", host := path.split("/")[2]):
        steps[2:3] = [host]  # with the login, which the shown name lacks
    # Only the folders that a pattern spans can belong to this model alone.
    fixed = re.split(r"[*{]", path)[0].count("/")
    return ["/".join([*steps[:n], written]) for n in range(len(steps), min(fixed, len(steps)) - 1, -1)] + [written]
