"""The JSON Schema of specs, generated from the models, with their short forms added."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from harness.scoring.metrics import FAMILIES, METRICS
from harness.spec.base import Section
from harness.spec.model import Spec

_METRIC_NAMES = [
    {"enum": list(METRICS)},
    {"pattern": f"^({'|'.join(FAMILIES)})=[0-9.]+%?$"},
    {"pattern": r"^\w+(\.\w+)+(@better=(lower|higher))?$"},
]


def json_schema() -> str:
    schema = Spec.model_json_schema()
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
    sections = schema["$defs"]
    described = dict(_descriptions(Section))
    for section in (schema, *sections.values()):
        for name, key in section["properties"].items():
            if text := described.get((section["title"], name)):
                key["description"] = text
            if name in ("metrics", "tune_metric"):
                key.get("items", key)["anyOf"] = _METRIC_NAMES
            _loosen(key)
    short_forms: dict[str, list[Any]] = {
        "DatasetSpec": [{"type": "string"}],
        "TechniqueSpec": [{"type": "string"}],
        "Threshold": [
            {"enum": ["default", "cost"]},
            {"type": "number", "minimum": 0, "maximum": 1},
        ],
    }
    for name, forms in short_forms.items():
        sections[name] = {"anyOf": [*forms, sections[name]]}
    return json.dumps(schema, indent=1) + "\n"


def _descriptions(cls: type[Section]) -> Iterator[tuple[tuple[str, str], str]]:
    """The string below each key of a section. pydantic would read these at every start."""
    for section in cls.__subclasses__():
        (source,) = ast.parse(inspect.getsource(section)).body
        for pair in pairwise(ast.iter_child_nodes(source)):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    yield (section.__name__, key), inspect.cleandoc(text)
        yield from _descriptions(section)


def _loosen(key: dict[str, Any]) -> None:
    """A list may be given as its one item, and a name as a number or a boolean."""
    for inner in (*key.get("anyOf", ()), key.get("items"), key.get("additionalProperties")):
        if isinstance(inner, dict):
            _loosen(inner)
    if key.get("type") == "string" and "enum" not in key:
        key["type"] = ["string", "number", "boolean"]
    elif key.get("type") == "array":
        as_list = {name: key.pop(name) for name in ("type", "items", "minItems") if name in key}
        key["anyOf"] = [as_list, as_list.get("items", {})]
