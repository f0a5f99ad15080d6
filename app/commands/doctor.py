"""doctor."""

from typer import Exit

from scenewright.app.terminal import AsJson, run
from scenewright.core.progress import Reporter
from scenewright.core.stages.doctor.findings import Checkup


def doctor(as_json: AsJson = False) -> None:
    """Check libraries, OpenGL, the GPU, gsplat and models, and say how to fix each. Exits 1 if one is broken."""
    from scenewright.core.stages.doctor import checkup

    done: list[Checkup] = []

    def job(reporter: Reporter) -> Checkup:
        done.append(checkup.doctor(reporter=reporter))
        return done[0]

    run(job, as_json)
    raise Exit(int(done[0].is_broken))
