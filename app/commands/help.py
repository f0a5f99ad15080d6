"""Help, and mistakes in a command's words, spelt as in the manual."""

import re
from collections.abc import Callable
from typing import Any

from typer.core import TyperArgument, TyperCommand

from scenewright.core.errors import InputError

_NEGATIVE = re.compile(r"-\d*\.?\d+")
_VALUES = {"<int>": "N", "<int range>": "N", "<float>": "N", "<str>": "TEXT", "<path>": "PATH"}


class PlainCommand(TyperCommand):
    """Typer's own would show `{INPUT...}...` and `<list[Path]>`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A negative number, such as a longitude, is no option."""
        ctx.ignore_unknown_options = any(map(_NEGATIVE.fullmatch, args))
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(_name(each) for each in self.params if isinstance(each, TyperArgument)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for each in self.get_params(ctx):
            if isinstance(each, TyperArgument):
                sections["Arguments"] += [(_name(each).strip("[.]").replace("]", ""), each.help)] if each.help else []
            elif record := each.get_help_record(ctx):
                flags, _, value = record[0].partition(" <")
                sections["Options"].append((f"{flags} {_VALUES.get(f'<{value}', value[:-1])}".strip(), record[1]))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def misused(command: Callable[..., None], action: str) -> InputError:
    """Quotes the action's line from the table in the command's help, or lists the actions."""
    name, table = command.__name__, (command.__doc__ or "").partition("\b")[2]
    forms = [re.split(r"\s{2,}| (?=[a-z])", line.strip())[0] for line in table.strip().splitlines()]
    usages = {word: form.partition(" ")[2] for form in forms for word in form.partition(" ")[0].split("|")}
    if action not in usages:
        return InputError(f"{action}: no such action; `{name}` has {', '.join(usages)}")
    usage = f"scenewright {name} PROJECT {action} {usages[action]}".strip()
    return InputError(f"{action}: wrong number of arguments; write `{usage}`")


def _name(argument: TyperArgument) -> str:
    name = argument.metavar or (argument.name or "").upper()
    return name if argument.required or name.startswith("[") else f"[{name}]"
