"""A calibration as a COLMAP model, or as a whole data set to train on."""

import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from scenewright.core.arrays import Array
from scenewright.core.capture.media import Media
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing_files
from scenewright.core.formats.colmap_layout import MODEL_PARTS, TRANSFORMS
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import GEOREFERENCE
from scenewright.core.scene.splat_transform import is_upright, uprighting
from scenewright.core.stages.loading import calibration_folder, load_model
from scenewright.core.stages.studio import levelled_up

_READ_EVERYWHERE = {".jpg", ".jpeg", ".png"}


@dataclass(frozen=True)
class CameraExport:
    """COLMAP loads only if the stored model has to change on its way out."""

    project: Project
    number: int
    text: bool
    upright: bool
    metadata: bool
    reporter: Reporter

    def colmap(self, out: Path) -> list[Path]:
        model, photos = load_model(self.project, self.number), self.project.photos_by_name
        views = [view for view in model.views if view.name in photos]
        files = []
        # The cameras describe upright pictures, and most tools that read COLMAP models ignore EXIF orientation.
        if any(photos[view.name].orientation != 1 for view in views):
            from scenewright.core.stages.export_photos import IMAGES, check_clear_of_photos, write_photos

            check_clear_of_photos(self.project, out)
            self.reporter.notice(
                f"Some photos are stored turned. Use the model with the upright copies in {out / IMAGES}"
            )
            copies = write_photos(self.project, views, out, self.reporter, undistorted=False, metadata=self.metadata)
            files = copies.files(out)
        elif any(map(Media(self.project).folder_of, (photos[view.name] for view in views))):
            self.reporter.notice(
                "Its video frames and panorama faces exist only in the project; --dataset writes them."
            )
        if self.text or self._turns():
            return [*self._write_model(self._read_model(), out), *files]
        with _replacing_model(out, ".bin") as aside:
            stored = [Path(shutil.copyfile(file, aside / file.name)) for file in sorted(self._stored.iterdir())]
        return [*(out / file.name for file in stored), *files]

    def data_set(self, out: Path) -> list[Path]:
        """One folder serves gsplat, which reads `sparse/0`, and nerfstudio and instant-ngp, which read the JSON."""
        from scenewright.core.formats.colmap import plain_camera, plain_model, plain_views
        from scenewright.core.formats.colmap_building import make_pinhole
        from scenewright.core.formats.transforms_json import write_transforms
        from scenewright.core.stages.export_photos import check_clear_of_photos, filled_pinhole, write_photos

        check_clear_of_photos(self.project, out)
        model = self._read_model()
        views = plain_views(model)
        if gone := [view.name for view in views if view.name not in self.project.photos_by_name]:
            raise InputError(f"{self.project.path}: {gone[0]} has left the project; run `scenewright calibrate` again")
        for index in out / TRANSFORMS, out / "sparse" / "0" / f"images{'.txt' if self.text else '.bin'}":
            index.unlink(missing_ok=True)  # until the photos are all new, this is no data set
        copies = write_photos(
            self.project, views, out, self.reporter, undistorted=True, metadata=self.metadata, renamed=_portable
        )
        pinholes = {number: filled_pinhole(plain_camera(camera)) for number, camera in model.cameras.items()}
        make_pinhole(model, pinholes, _portable)
        files = self._write_model(model, out / "sparse" / "0")
        plain = replace(plain_model(model), up=uprighting(self._up) @ self._up if self._turns() else self._up)
        images, masks = ({_portable(name): file for name, file in each.items()} for each in copies)
        return [*write_transforms(out / TRANSFORMS, plain, images, masks), *files, *copies.files(out)]

    @property
    def _stored(self) -> Path:
        return calibration_folder(self.project) / str(self.number)

    @cached_property
    def _up(self) -> Array:
        """As the splats have it, so that the two are turned alike."""
        return levelled_up(self.project, load_model(self.project, self.number))

    def _turns(self) -> bool:
        return self.upright and not is_upright(self._up)

    def _read_model(self) -> Any:
        from scenewright.core.formats.colmap import read_reconstruction
        from scenewright.core.formats.colmap_building import turn_about_origin

        plain, model = load_model(self.project, self.number), read_reconstruction(self._stored)
        if self.text and (spaced := [view.name for view in plain.views if len(view.name.split()) > 1]):
            raise InputError(f"{spaced[0]}: COLMAP's text files cannot hold a name with a space; export them as binary")
        if self._turns():
            turn_about_origin(model, uprighting(self._up))
        return model

    def _write_model(self, model: Any, out: Path) -> list[Path]:
        from scenewright.core.formats.colmap import write_reconstruction

        beside = [file for file in sorted(self._stored.iterdir()) if file.stem not in MODEL_PARTS]
        if beside and self._turns():
            self.reporter.notice(f"Left out {beside[0].name}, which does not fit a turned model; see --keep-frame")
            beside = []
        if self.text and (out / "images.bin").exists():
            self.reporter.notice(f"{out} also holds a binary model, which COLMAP reads in preference to the text")
        with _replacing_model(out, ".txt" if self.text else ".bin") as aside:
            write_reconstruction(aside, model, self.text)
            for file in beside:
                shutil.copyfile(file, aside / file.name)
            return [out / file.name for file in sorted(aside.iterdir())]


def _portable(name: str) -> str:
    return name if PurePosixPath(name).suffix.lower() in _READ_EVERYWHERE else f"{name}.png"


def _replacing_model(out: Path, suffix: str) -> AbstractContextManager[Path]:
    """An earlier export's georeference would misplace this model."""
    return replacing_files(out, GEOREFERENCE, f"images{suffix}")
