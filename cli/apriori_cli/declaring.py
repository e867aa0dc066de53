"""Annotated functions become click's commands."""

import dataclasses
import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from types import UnionType
from typing import Any, get_args, get_origin

import click


@dataclass(frozen=True, kw_only=True)
class Argument:
    help: str
    metavar: str | None = None
    parse: Callable[[str], Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Option:
    """It is named after its parameter, unless `names` says otherwise."""

    help: str
    metavar: str | None = None
    names: tuple[str, ...] = ()
    heading: str = "Options"
    envvar: str | None = None
    min: int | None = None
    max: int | None = None


class Command(click.Command):
    """Each parameter is `Annotated` as an Argument or an Option, or is a dataclass of such fields."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._declared = _flattened(function)
        super().__init__(
            function.__name__.strip("_").replace("_", "-"),
            params=[_for_click(parameter) for parameter in self._declared.values()],
            callback=lambda **values: _call(function, values),
            help=function.__doc__,
            short_help=function.__doc__,
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                declared = self._declared.get(option.name or "")
                sections[declared.annotation.__metadata__[0].heading if declared else Option.heading] += [row]
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=26)


def group(help: str, *functions: Callable[..., None]) -> click.Group:
    return click.Group(commands=[Command(function) for function in functions], help=help)


def _flattened(function: Any) -> dict[str, inspect.Parameter]:
    """The parameters, with the fields of each dataclass in its place. `_call` gathers them again."""
    found: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_group = dataclasses.is_dataclass(parameter.annotation)
        found |= _flattened(parameter.annotation) if is_group else {name: parameter}
    return found


def _call(function: Any, values: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            arguments[name] = _call(parameter.annotation, values)
        else:
            # click gathers a repeatable option in a tuple, which is empty if it was not given.
            arguments[name] = (list(value) or None) if isinstance(value := values[name], tuple) else value
    return function(**arguments)


def _for_click(parameter: inspect.Parameter) -> click.Parameter:
    kind, declared = get_args(parameter.annotation)
    if isinstance(kind, UnionType):
        kind, _none = get_args(kind)
    if multiple := get_origin(kind) is list:
        (kind,) = get_args(kind)
    # --help would show a member of an enum by its name, in capitals.
    default = str(parameter.default) if isinstance(parameter.default, StrEnum) else parameter.default
    settings = {"help": declared.help, "metavar": declared.metavar or ("N" if kind is int else None)}
    settings |= {"required": True} if default is parameter.empty else {"default": default}
    if issubclass(kind, StrEnum):
        kind = click.Choice(kind, case_sensitive=False)
    if isinstance(declared, Argument):
        return click.Argument([parameter.name], type=declared.parse or kind, **settings)
    return click.Option(
        [parameter.name, *(declared.names or [f"--{parameter.name.replace('_', '-')}"])],
        type=kind if declared.min is None else click.IntRange(declared.min, declared.max),
        is_flag=kind is bool,
        multiple=multiple,
        envvar=declared.envvar,
        show_envvar=declared.envvar is not None,
        show_default=True,
        **settings,
    )
