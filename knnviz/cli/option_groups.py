"""The `Flag` declaration, and the adapter that passes flags to a command in groups."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import zip_longest
from typing import Any

import click

type Arguments = dict[str, Any]
"""The values of those flags of a group that are on the command line, as keywords for a public function."""

HELP_SECTIONS = ("Arguments", "Options", "Data", "Model", "Map", "Look", "Reading files")


def format_flag(name: str) -> str:
    """Return the flag for a keyword: ``-k`` for "k", ``--test-size`` for "test_size"."""
    return f"{'-' if len(name) == 1 else '--'}{name.replace('_', '-')}"


@dataclass(frozen=True)
class Flag:
    """The flag for the keyword `name`. It has no default: if omitted, the function's default applies."""

    name: str
    metavar: str | None
    """The placeholder for the value in the help; None for a switch."""
    help: str
    parser: Callable[[str], Any] | None = None
    _: KW_ONLY
    aliases: Sequence[str] = ()
    is_negatable: bool = False
    """Whether a switch also has a ``--no-`` form."""
    is_repeatable: bool = False
    is_positional: bool = False
    is_optional: bool = False
    """Whether a positional argument may be omitted."""
    section: str = "Options"

    def to_parameter(self) -> click.Parameter:
        if self.is_positional:
            return click.Argument([self.name], required=not self.is_optional, metavar=self.metavar)
        flag = format_flag(self.name)
        return click.Option(
            [
                self.name,
                *self.aliases,
                f"{flag}/--no-{flag.removeprefix('--')}" if self.is_negatable else flag,
            ],
            default=None,
            is_flag=self.metavar is None,
            multiple=self.is_repeatable,
            type=self.parser,
            metavar=self.metavar,
            help=self.help,
        )


def bind_flags(**groups: Flag | list[Flag]) -> Callable[[Callable[..., None]], click.Command]:
    """Create the command "x" from `run_x`. A parameter gets a flag's value or a list's `Arguments`."""
    flags = [flag for group in groups.values() for flag in (group if isinstance(group, list) else [group])]

    def create_command(function: Callable[..., None]) -> click.Command:
        def call_function(**values: Any) -> None:
            function(**{name: _select_values(group, values) for name, group in groups.items()})

        command_name = function.__name__.removeprefix("run_")
        return SectionedCommand(command_name, flags, callback=call_function, help=function.__doc__)

    return create_command


def _select_values(group: Flag | list[Flag], values: Arguments) -> Any:
    if isinstance(group, Flag):
        return values[group.name]
    return {
        flag.name: list(value) if flag.is_repeatable else value
        for flag in group
        if (value := values[flag.name]) not in (None, [], ())
    }


class SectionedCommand(click.Command):
    """A command whose help lists its `flags` in sections."""

    def __init__(self, name: str, flags: Sequence[Flag], **options: Any) -> None:
        super().__init__(name, params=[flag.to_parameter() for flag in flags], **options)
        self.flags = flags

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records: dict[str, list[Any]] = {section: [] for section in HELP_SECTIONS}
        for flag, parameter in zip_longest(self.flags, self.get_params(ctx)):  # The last one is --help.
            if flag and flag.is_positional:
                records["Arguments"].append((flag.metavar, flag.help))
            else:
                records[flag.section if flag else "Options"].append(parameter.get_help_record(ctx))
        for section in filter(records.get, records):
            with formatter.section(section):
                formatter.write_dl(records[section], col_max=24)
