"""A project's results in other tools' formats."""

from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.formats.images import read_image, write_image
from scenewright.core.formats.splats.files import write_splats
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.loading import calibration_folder, load_model, load_scene
from scenewright.core.stages.summaries import Written


def export(
    project: Path | str,
    *,
    colmap: Path | str | None = None,
    splats: Path | str | None = None,
    model: int = 0,
    reporter: Reporter = SILENT,
) -> Written:
    """Write a binary COLMAP model into the folder `colmap`, the splats to the PLY file `splats`, or both."""
    if not colmap and not splats:
        raise InputError("say what to export: --colmap DIR, --splats FILE or both")
    opened, files = Project.open(Path(project)), []
    if splats:
        if Path(splats).suffix.lower() != ".ply":
            raise InputError(f"{splats}: splats are written as .ply")
        write_splats(Path(splats), load_scene(project))
        files.append(Path(splats))
    if colmap:
        files += _export_colmap(opened, model, Path(colmap), reporter)
    if (splats and opened.training_status() is Status.STALE) or opened.calibration_status() is Status.STALE:
        reporter.notice("What was exported is older than the project's latest changes.")
    return Written(list(map(str, files)))


def _export_colmap(project: Project, number: int, out: Path, reporter: Reporter) -> list[Path]:
    photos = [project.photos_by_name.get(view.name) for view in load_model(project, number).views]
    files = []
    for stored in sorted((calibration_folder(project) / str(number)).glob("*.bin")):
        files.append(out / stored.name)
        write_atomically(files[-1], stored.read_bytes())
    if any(photo and photo.orientation != 1 for photo in photos):
        files += _upright_copies(project, list(filter(None, photos)), out / "images", reporter)
    return files


def _upright_copies(project: Project, photos: list[Photo], out: Path, reporter: Reporter) -> list[Path]:
    """The cameras describe upright pictures, and most tools that read COLMAP models ignore EXIF orientation."""
    if any(
        folder == out.resolve() or folder in out.resolve().parents or out.resolve() in folder.parents
        for folder in project.folders
    ):
        raise InputError(f"{out}: upright copies of the photos would land among the originals; export elsewhere")

    def copy(photo: Photo) -> Path:
        write_image(out / photo.name, read_image(project.path_of(photo), photo.orientation))
        return out / photo.name

    reporter.notice(f"Some photos are stored turned. Use the model with the upright copies in {out}")
    return list(reporter.map("Copying photos", copy, photos))
