"""Help that spells arguments as the manual does."""

from typing import Any

from typer.core import TyperArgument, TyperCommand

_VALUES = {"<int>": "N", "<int range>": "N", "<float>": "N", "<str>": "TEXT", "<path>": "PATH"}


class PlainCommand(TyperCommand):
    """Typer's own would show `{INPUT...}...` and `<list[Path]>`."""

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


def _name(argument: TyperArgument) -> str:
    name = argument.metavar or (argument.name or "").upper()
    return name if argument.required or name.startswith("[") else f"[{name}]"
