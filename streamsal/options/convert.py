"""From the options that were given to a job's settings."""

import os
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from inspect import Parameter, signature
from typing import Any, NamedTuple, get_type_hints

from streamsal.errors import require, require_choice
from streamsal.formats import PRODUCTS
from streamsal.options.parsing import parse_list
from streamsal.options.table import BatchOptions, Option, PathName, RunOptions
from streamsal.settings import VIEW_METHODS, Address, BatchSettings, JobSettings, NamedOutput

_PARTS: dict[str, Any] = {one.name: one.type for one in fields(JobSettings) if is_dataclass(one.type)}
"""The smaller settings within a job's, by their field."""
DEFAULTS = {
    one.name: one.default for kind in _PARTS.values() for one in fields(kind) if one.default is not MISSING
}


class Declared(NamedTuple):
    option: Option
    type: Any
    default: object


@cache
def options_in(group: type) -> dict[str, Declared]:
    """The options of one of the table's groups, by name."""
    hints = get_type_hints(group, include_extras=True)
    declared = {name: (hint.__metadata__[0], hint.__origin__) for name, hint in hints.items()}
    return {
        name: Declared(
            option,
            kind,
            False
            if kind is bool
            else None
            if option.setting or option.automatic or option.repeatable
            else DEFAULTS.get(name),
        )
        for name, (option, kind) in declared.items()
    }


def listing_keywords[Function: Callable[..., object]](group: type) -> Callable[[Function], Function]:
    """Make `help` and `inspect` show each option of the group in place of a function's `**options`."""

    def listing(function: Function) -> Function:
        own = signature(function)
        named = [one for one in own.parameters.values() if one.kind is not Parameter.VAR_KEYWORD]
        named += [
            Parameter(name, Parameter.KEYWORD_ONLY, default=one.default, annotation=one.type)
            for name, one in options_in(group).items()
        ]
        function.__signature__ = own.replace(parameters=named)  # type: ignore[attr-defined]
        return function

    return listing


def job_settings(group: type, source: Address, given: Mapping[str, Any]) -> JobSettings:
    """An option that is None counts as not given."""
    declared, values, outputs = options_in(group), {}, {}
    if unknown := given.keys() - declared.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    for name, (option, *_) in declared.items():
        if (value := given.get(name)) is None:
            continue
        if option.choices:
            require_choice(name, value, option.choices)
        if option.output:
            names = value if option.repeatable and not isinstance(value, str | os.PathLike) else [value]
            for number, one in enumerate(names, 1):
                outputs[f"{name} {number}".removesuffix(" 1")] = NamedOutput(option.output, os.fspath(one))
        else:
            values[option.setting or name] = option.parse(value) if option.parse else value
    if "background" in values:
        require(values.setdefault("view", "cutout") == "cutout", "--background goes with --view cutout.")
    if method := VIEW_METHODS.get(str(values.get("view"))):
        values.setdefault("method", method)
    parts = {name: kind(**_fields_among(kind, values)) for name, kind in _PARTS.items()}
    return JobSettings(**_fields_among(JobSettings, values) | parts, source=source, outputs=outputs)


def named_output(name: str, path: PathName) -> NamedOutput:
    """What giving `run` the output option of that name would set."""
    return NamedOutput(str(options_in(RunOptions)[name].option.output), os.fspath(path))


def batch_settings(given: Mapping[str, Any]) -> BatchSettings:
    products = parse_list(given.get("write") or "overlay", "output", PRODUCTS)
    return BatchSettings(
        products, job_settings(BatchOptions, "", given), given.get("jobs"), given.get("scheduler")
    )


def _fields_among(kind: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {one.name: values[one.name] for one in fields(kind) if one.name in values}
