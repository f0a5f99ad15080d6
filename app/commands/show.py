"""The commands that open the window."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError
from scenewright.core.machine import has_display
from scenewright.core.options import DEMO_SECONDS
from scenewright.core.progress import Reporter


def open_(
    path: Annotated[Path | None, Argument(help="A project, photo folder, COLMAP project or splat file.")] = None,
) -> None:
    """Open the window. This is what runs when no command is named."""
    if path and not path.exists():
        raise InputError(f"{path}: no such file, folder or command; see `scenewright --help`")
    if not has_display():
        raise InputError("there is no display for the window; `scenewright --help` lists what works without one")
    from scenewright.app.launch import run_window

    run_window(lambda window: window.files.open_paths([path] if path else []))


def demo(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Where to keep it.  [default: your data folder]")
    ] = None,
    headless: Annotated[
        bool, Option("--headless", help="Write pictures and a video instead of opening the window.")
    ] = False,
    seconds: Annotated[float, Option(help="Time for optimising each scene.")] = DEMO_SECONDS,
    dance: Annotated[bool, Option(help="With --headless, go on to the dance.")] = True,
    as_json: AsJson = False,
) -> None:
    """Generate a campus and reconstruct it, then tour every workspace on samples: a fold, blocks, a dance in 4D."""
    if has_display() and not headless and not as_json:
        from scenewright.app.launch import run_window

        run_window(lambda window: window.files.open_demo(folder, seconds))
        return
    from scenewright.core.project.layout import default_demo_folder
    from scenewright.core.stages.demo import build_campus, build_dance, write_campus_pictures, write_dance_video
    from scenewright.core.stages.summaries import Written

    def job(reporter: Reporter) -> object:
        home = folder or default_demo_folder()
        reporter.notice(str(build_campus(home, seconds, reporter=reporter)))
        pictures = write_campus_pictures(home)
        if not dance:
            return pictures
        reporter.notice(str(pictures))
        reporter.notice(str(build_dance(home, seconds, reporter=reporter)))
        return Written([*pictures.files, *write_dance_video(home, reporter).files])

    run(job, as_json)
