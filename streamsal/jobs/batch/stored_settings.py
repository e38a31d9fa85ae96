"""The settings that a record stores with each result: those that shape it and are not the defaults.

So a change redoes only the results that it touches, and a new option redoes none.
"""

import ast
import json
from dataclasses import fields
from fractions import Fraction
from typing import Any

from streamsal.formats import PRODUCTS
from streamsal.jobs.batch.tasks import Task
from streamsal.options.convert import DEFAULTS


def shaping_settings(task: Task, product: str) -> dict[str, Any]:
    settings = task.settings
    parts = ["analysis", "steering", "reading", *PRODUCTS[product].shaped_by]
    parts += ["annotation"] if "view" in parts and settings.view.boxes else []
    chosen = [getattr(settings, part) for part in parts]
    values = {one.name: getattr(part, one.name) for part in chosen for one in fields(part)}
    formats = {"annotations": task.format, "dataset": settings.annotation.dataset_format}
    if product == "dataset":  # Only the set's description holds the label.
        del values["label"]
    return _stored(values | {"threads": None, "format": formats.get(product)})


def from_version_1(text: str) -> dict[str, Any]:
    """Version 1 stored the `repr` of a list: method, raw, soft, and then settings objects or a format."""
    method, raw, soft, *parts = ast.parse(text, mode="eval").body.elts  # type: ignore[attr-defined]
    nodes = {"method": method, "raw": raw, "soft": soft}
    for part in parts:
        if isinstance(part, ast.Call):
            nodes |= {str(keyword.arg): keyword.value for keyword in part.keywords}
        elif part.value:
            nodes["format"] = part
    return _stored({name: _value_of(node) for name, node in nodes.items()})


def _value_of(node: ast.expr) -> object:
    if isinstance(node, ast.Call):
        return Fraction(*map(ast.literal_eval, node.args))
    return float(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)  # `inf` is a name.


def _stored(values: dict[str, Any]) -> dict[str, Any]:
    """As it reads back from JSON, in which a ratio is text."""
    changed = {name: value for name, value in values.items() if value != DEFAULTS[name]}
    return dict(json.loads(json.dumps(changed, default=str)))
