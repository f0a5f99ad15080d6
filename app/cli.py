"""The `scenewright` program: the table of commands, and how errors end it."""

import io
import re
import sys
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, NoReturn

import typer

from scenewright.app.commands.help import PlainCommand
from scenewright.app.terminal import printable
from scenewright.core.errors import Cancelled, InputError, describe
from scenewright.core.machine import skip_needless_collections

COMMANDS = {
    "open": "show:open_",
    "demo": "show:demo",
    "build": "reconstruct:build",
    "import": "reconstruct:import_",
    "capture": "capture:capture",
    "sync": "sync:sync",
    "drive": "drive:drive",
    "mask": "mask:mask",
    "blur": "blur:blur",
    "rig": "rig:rig",
    "calibrate": "reconstruct:calibrate",
    "review": "review:review",
    "align": "align:align",
    "report": "report:report",
    "train": "reconstruct:train",
    "repair": "repair:repair",
    "evaluate": "present:evaluate",
    "clean": "present:clean",
    "path": "present:path",
    "survey": "survey:survey",
    "render": "output:render",
    "export": "output:export",
    "convert": "output:convert",
    "serve": "present:serve",
    "doctor": "doctor:doctor",
}
"""Functions under `scenewright.app.commands`. Only the one that runs is loaded."""

_BROKEN, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


def main(arguments: list[str] | None = None) -> NoReturn:
    skip_needless_collections()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows cannot spell every file's name
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0] not in COMMANDS and not arguments[0].startswith("-")):
        _refuse_misspelt(*arguments[:1])
        arguments = ["open", *arguments]
    program = typer.Typer(
        help="Photos in, calibrated cameras and a flyable splat scene out. `scenewright [PATH]` opens the window.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    program.callback()(_own_options)  # without a callback, typer treats a lone command as the whole program
    try:
        for name in COMMANDS if arguments[0] in ("-h", "--help") else COMMANDS.keys() & arguments[:1]:
            command = resolve_name(f"scenewright.app.commands.{COMMANDS[name]}")
            summary = re.split(r"(?<=\.)\s", command.__doc__)[0]
            program.command(name, cls=PlainCommand, short_help=summary)(command)
        sys.exit(program(arguments, prog_name="scenewright", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message().replace("Value error, ", ""), _BAD_INPUT)
    except (InputError, OSError) as error:
        _fail(describe(error), _BAD_INPUT)
    except ImportError as error:
        _fail(f"a library does not load ({error}); `scenewright doctor` says how to mend that", _BROKEN)
    except Cancelled:
        _fail("stopped; run the same command to go on from here", _INTERRUPTED)


def _refuse_misspelt(word: str = "") -> None:
    if (near := get_close_matches(word, COMMANDS, 1)) and not Path(word).exists():
        _fail(f"{word}: no such file, folder or command; did you mean `{near[0]}`?", _BAD_INPUT)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("scenewright"))
        raise typer.Exit


def _own_options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _fail(message: str, code: int) -> NoReturn:
    print(f"scenewright: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    sys.exit(code)
