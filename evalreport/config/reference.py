"""The JSON Schema for editors and the manual's tables of keys and metrics, all made from the code.

`python -m evalreport.config.reference docs/*.md` rewrites them.
"""

import json
import re
import sys
from pathlib import Path

from pydantic.fields import FieldInfo

from evalreport.config import schema
from evalreport.metrics.catalogue import Metric, every_metric
from evalreport.task_spec import TASKS

SCHEMA_FILE = Path(__file__).with_name("evalreport.schema.json")
_TABLE = re.compile(r"(<!-- (keys|metrics): (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def json_schema() -> str:
    own_keys = tuple(found for found in map(schema.config_class, TASKS) if found is not schema.Config)
    every_key: type[schema.Config] = type("Config", own_keys, {"__doc__": schema.Config.__doc__})
    found = {"$schema": "https://json-schema.org/draft/2020-12/schema", **every_key.model_json_schema()}
    # The loader tells a key's forms apart by shape, but to a validator they may overlap.
    return json.dumps(found, indent=2, ensure_ascii=False).replace('"oneOf":', '"anyOf":') + "\n"


def with_tables(page: str) -> str:
    """The page with a current table after each `<!-- keys: Section or task -->` and `<!-- metrics: task -->`."""
    tables = {"keys": _key_table, "metrics": _metric_table}
    return _TABLE.sub(lambda found: found[1] + tables[found[2]](found[3]) + found[4], page)


def _metric_table(task: str) -> str:
    rows = []
    for metric in every_metric(task).values():
        meaning = f"{metric.meaning} For each class." if metric.per_class else metric.meaning
        undefined = "" if metric.undefined == Metric.undefined else metric.undefined
        rows.append(f"| `{metric.name}` | {metric.direction} | {meaning} | {undefined} |\n")
    return "| name | better | meaning | undefined when |\n|---|---|---|---|\n" + "".join(rows)


def _key_table(name: str) -> str:
    section: type[schema.ConfigSection] = schema.config_class(name) if name in TASKS else getattr(schema, name)
    parent = schema.Config if name in TASKS else schema.FileKeys
    inherited = parent.written_keys() if parent in section.__mro__[1:] else ()
    fields = {name: info for name, info in section.written_keys().items() if name not in inherited}
    rows = [f"| `{name}` | {info.description} | {_default(info)} |\n" for name, info in fields.items()]
    return "| key | meaning | default |\n|---|---|---|\n" + "".join(rows)


def _default(info: FieldInfo) -> str:
    if isinstance(info.json_schema_extra, dict):
        return str(info.json_schema_extra["x-default"])
    if info.is_required():
        return "required"
    if info.default in (None, [], {}):
        return "none"
    return f"`{' '.join(info.default) if isinstance(info.default, list) else json.dumps(info.default).strip(chr(34))}`"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(json_schema(), encoding="utf-8")
    for path in map(Path, sys.argv[1:]):
        path.write_text(with_tables(path.read_text(encoding="utf-8")), encoding="utf-8")
