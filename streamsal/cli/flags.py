"""A command's flags, made from the table of options."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any, Literal, get_args

import typer

from streamsal.options.convert import Declared, options_in


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


SOURCE_HELP = (
    "A video, a picture, a folder of frames, a camera's number or name, a URL, or - for standard input."
)

SourceArgument = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
Json = Annotated[
    str | None,
    option("Write the figures as JSON to this file, or with - to standard output.", "PATH", "--json"),
]
Quiet = Annotated[bool, option("Print only errors and warnings.", None, "-q", "--quiet")]


def taking[Function: Callable[..., object]](group: type, *only: str) -> Callable[[Function], Function]:
    """Give a command a flag for each option of the group, or `only` for some, in place of its `**options`."""

    def with_flags(command: Function) -> Function:
        own = signature(command)
        flags = [_flag(name, one) for name, one in options_in(group).items() if name in only or not only]
        before = [one for one in own.parameters.values() if one.kind is Parameter.POSITIONAL_OR_KEYWORD]
        after = [one for one in own.parameters.values() if one.kind is Parameter.KEYWORD_ONLY]
        command.__signature__ = own.replace(parameters=[*before, *flags, *after])  # type: ignore[attr-defined]
        return command

    return with_flags


def _flag(name: str, declared: Declared) -> Parameter:
    wanted, kinds = declared.option, get_args(declared.type) or [declared.type]
    kind: Any = str if str in kinds else kinds[0]
    if wanted.choices:
        kind = Literal[tuple(wanted.choices)]
    elif wanted.repeatable:
        kind = list[str]
    flag = option(wanted.help, wanted.metavar, *filter(None, [wanted.short]), f"--{name.replace('_', '-')}")
    return Parameter(name, Parameter.KEYWORD_ONLY, default=declared.default, annotation=Annotated[kind, flag])
