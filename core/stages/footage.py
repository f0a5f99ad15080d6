"""Videos, their telemetry and panoramas into a project's list of photos."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.capture.media import VIDEO_SUFFIXES, Cut, Media, Origin
from scenewright.core.capture.options import CaptureOptions, Projection
from scenewright.core.capture.panoramas import is_two_to_one, look_like_panoramas, tagged_latitudes
from scenewright.core.capture.photos import check_name
from scenewright.core.errors import InputError, describe
from scenewright.core.formats.images import PHOTO_SUFFIXES
from scenewright.core.formats.telemetry import TELEMETRY_SUFFIX, read_track
from scenewright.core.progress import Reporter
from scenewright.core.project.masks import Masks
from scenewright.core.project.privacy import DRAWN
from scenewright.core.project.project import Project
from scenewright.core.project.slots import key_of
from scenewright.core.scene.masks import MaskKind
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.clips import is_event

CAPTURE_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | {TELEMETRY_SUFFIX}
_SAMPLED_BYTES = 1 << 20


class Footage:
    """Adds to a catalogue. `changes` are fields of `CaptureOptions`; the others stay as each file last had them."""

    def __init__(self, project: Project, catalogue: Catalogue, changes: dict[str, Any], reporter: Reporter) -> None:
        changes = changes | {"change": changes.get("change") or 0} if is_event(project) else changes
        self._project, self._catalogue, self._changes, self._reporter = project, catalogue, changes, reporter
        self._options, self.media = CaptureOptions().but(changes), Media(project)
        self._cuts = {cut.origin.id: cut for cut in self.media.cuts().values()}
        self._by_path = {self.media.locate(cut.origin): cut.origin for cut in self._cuts.values()}
        self._by_digest = {origin.digest: origin for origin in self._by_path.values()}
        self._names = {origin.name for origin in self._by_path.values()}
        self._names |= {part for photo in project.photos for part in _starts_of(photo.name)} - self._orphans()

    def add(self, folder: Path, files: list[str]) -> bool:
        """Photos, panoramas, videos and telemetry. Returns whether any could be used; the catalogue lists the rest."""
        stills = [file for file in files if _suffix(file) in PHOTO_SUFFIXES]
        photos = self._catalogue.inspect(folder, stills, self._reporter)
        flat, panoramas = self._sorted(folder, photos)
        used = bool(flat and self._catalogue.add(folder, flat, self._reporter, keep_copies=self._options.change == 0))
        self._names |= {part for file in flat for part in _starts_of(file)}
        origins = [self._origin(folder, photo.file, photo.digest) for photo in panoramas]
        used |= self._cut(list(filter(None, origins)))
        return self._add_videos(folder, files, stills) or used

    def drop_missing(self, folder: Path) -> Iterator[str]:
        """Forget the panoramas that were deleted from a folder. A deleted video's frames stay."""
        for path, origin in self._by_path.items():
            moved = self._by_digest.get(origin.digest, origin).path != origin.path
            if not (origin.is_video or moved) and path.is_relative_to(folder) and not path.exists():
                self._forget(origin.id)
                yield origin.name

    def check_marked_faces(self) -> None:
        """A panorama that is split another way shows other things where its regions and masks were drawn."""
        now = {
            photo.rig_slot.frame if photo.rig_slot else photo.id: photo for photo in self._catalogue.by_name.values()
        }

        def is_reframed(photo: Photo) -> bool:
            if not (after := now.get(photo.rig_slot.frame if photo.rig_slot else photo.id)):
                return photo.time_s is None  # a video's frame that is no longer picked shows nothing
            return (after.rig_slot and after.rig_slot.rig) != (photo.rig_slot and photo.rig_slot.rig)

        if not (reframed := list(filter(is_reframed, self._project.photos))):
            return
        drawn, masks = self._project.decisions.of(DRAWN), Masks(self._project)
        if private := [photo.name for photo in reframed if photo.id in drawn]:
            raise InputError(
                f"{private[0]}: splitting it another way would uncover the regions drawn on it to be blurred; "
                "delete them first, and draw them again afterwards"
            )
        if masked := [photo.name for photo in reframed if any(masks.of(photo, kind) for kind in MaskKind)]:
            self._reporter.notice(
                f"The masks of {len(masked):,} photos, such as {masked[0]}, no longer fit; make them again."
            )

    def _orphans(self) -> set[str]:
        """The names of photos whose cut has been deleted, which importing their file again takes back."""
        listed = {photo.id for cut in self._cuts.values() for photo in cut.photos}
        lost = (photo for photo in self._project.photos if self.media.folder_of(photo) and photo.id not in listed)
        return {part for photo in lost for part in _starts_of(photo.name)}

    def _sorted(self, folder: Path, photos: list[Photo]) -> tuple[list[str], list[Photo]]:
        """The files of ordinary photos, and the panoramas."""
        flat, panoramas, untagged = [], [], defaultdict(list)
        for photo in photos:
            known = self._by_digest.get(photo.digest)
            projection = (known.options.but(self._changes) if known else self._options).projection
            try:
                if projection is Projection.FLAT:
                    flat.append(photo.file)
                    self._forget(known.id if known else "")
                elif known or projection is Projection.EQUIRECTANGULAR:
                    panoramas.append(photo)
                elif photo.width < 1.9 * photo.height or self._is_kept_whole(photo):
                    flat.append(photo.file)
                elif tagged_latitudes(folder / photo.file):
                    panoramas.append(photo)
                elif is_two_to_one(photo.width, photo.height):
                    untagged[photo.width, photo.device].append(photo)
                else:
                    flat.append(photo.file)
            except InputError as error:
                self._catalogue.skip([str(error)])
        for alike in untagged.values():
            if look_like_panoramas(folder, alike):
                panoramas += alike
            else:
                flat += (photo.file for photo in alike)
        self._catalogue.remove(panoramas)
        for replaced in filter(None, (self._by_path.get(folder / file) for file in flat if self._by_path)):
            self._forget(replaced.id)
        return sorted(flat), panoramas

    def _is_kept_whole(self, photo: Photo) -> bool:
        before = self._project.photos_by_name.get(photo.name)
        return not self._changes.get("projection") and before is not None and before.digest == photo.digest

    def _add_videos(self, folder: Path, files: list[str], stills: list[str]) -> bool:
        telemetry = {_stem(file): file for file in files if _suffix(file) == TELEMETRY_SUFFIX}
        videos, used = [file for file in files if _suffix(file) in VIDEO_SUFFIXES], False
        photographed = set(map(_stem, stills)) if videos else set()
        for file in videos:
            if _stem(file) in photographed:
                self._catalogue.skip([f"{folder / file}: taken for a live photo's clip; import it by name to use it"])
                continue
            named_together = len(files) == 2 and len(telemetry) == 1
            srt = telemetry.pop(next(iter(telemetry)) if named_together else _stem(file), None)
            try:
                check_name(folder / file, file)
                origin = self._origin(folder, file, _sampled_digest(folder / file), srt)
            except (InputError, OSError) as error:
                self._catalogue.skip([describe(error)])
            else:
                used |= self._cut([origin] if origin else [])
        for file in telemetry.values():
            used |= self._add_track(folder, file)
        return used

    def _add_track(self, folder: Path, file: str) -> bool:
        """Telemetry that came by itself goes to the video of its name, if the project has one."""
        for path, origin in list(self._by_path.items()):
            if origin.is_video and path.stem.casefold() == Path(file).stem.casefold() and path.is_file():
                again = self._origin(path.parent, path.name, origin.digest, str(folder / file))
                return self._cut([again] if again else [])
        try:
            check_name(folder / file, file)
            track = read_track(folder / file)
        except (InputError, OSError) as error:
            self._catalogue.skip([describe(error)])
            return False
        self.media.keep_track(file, track)
        self._reporter.notice(f"{file}: a track of {len(track.gps):,} positions, with no video of its name")
        return True

    def _origin(self, folder: Path, file: str, digest: str, telemetry_file: str | None = None) -> Origin | None:
        """The one that the project knows by this path or this content, else a new one. None for a copy."""
        path, twin = folder / file, self._by_digest.get(digest)
        known = self._by_path.get(path) or twin
        if twin and path not in self._by_path and twin.path != str(path) and self._is_copy_of(twin, file):
            self._catalogue.skip([f"{path}: the same as {twin.name}"])
            return None
        fresh = Origin(key_of(digest, file)[:16], "", "", "", digest, self._options)
        origin = known or replace(fresh, name=self._free_name(folder, file))
        relative = str(path)
        with suppress(ValueError):  # another drive, on Windows
            relative = os.path.relpath(path, self._project.path.resolve())
        options = origin.options.but(self._changes)
        origin = replace(origin, path=str(path), relative=relative, digest=digest, options=options)
        if origin.is_video:
            beside = (path.with_suffix(suffix) for suffix in (TELEMETRY_SUFFIX.upper(), TELEMETRY_SUFFIX))
            named = [folder / telemetry_file] if telemetry_file else []
            srt = next(filter(Path.is_file, (*named, *beside, Path(origin.telemetry))), None)
            if srt:
                origin = replace(origin, telemetry=str(srt), telemetry_digest=_sampled_digest(srt))
        self._by_digest[digest] = origin
        return origin

    def _is_copy_of(self, twin: Origin, file: str) -> bool:
        """Under the same name in another folder, it has only moved."""
        return self.media.locate(twin).exists() and Path(twin.path).name != Path(file).name

    def _free_name(self, folder: Path, file: str) -> str:
        stem = str(PurePosixPath(file).with_suffix(""))
        names = (
            stem if n == 0 else f"{folder.name}/{stem}" if n == 1 else f"{folder.name}-{n}/{stem}" for n in count()
        )
        name = next(name for name in names if name not in self._names)
        self._names.add(name)
        return name

    def _cut(self, origins: list[Origin]) -> bool:
        def cut(origin: Origin) -> Cut | str:
            done = self.media.whole_cut_in(origin.folder)
            try:
                if not done:
                    from scenewright.core.capture.cutting import cut_panorama, cut_video  # loads OpenCV

                    media = self.media
                    done = cut_video(media, origin, self._reporter) if origin.is_video else cut_panorama(media, origin)
            except InputError as error:
                return str(error)
            self.media.record(done := replace(done, origin=origin))
            return done

        is_video = any(origin.is_video for origin in origins)
        results = list(map(cut, origins) if is_video else self._reporter.map("Splitting panoramas", cut, origins))
        self._catalogue.skip(result for result in results if isinstance(result, str))
        cuts = [result for result in results if isinstance(result, Cut)]
        for done in cuts:
            self._forget(done.origin.id)
            self._cuts[done.origin.id], self._by_path[Path(done.origin.path)] = done, done.origin
            self._catalogue.put(self.media.path, done.photos)
            if is_video:
                for words in *done.problems, self.media.frame_log(done.origin):
                    self._reporter.notice(f"{Path(done.origin.path).name}: {words}")
        if cuts and not is_video:
            self._reporter.notice(f"Split {len(cuts):,} panorama{'s' * (len(cuts) > 1)} into faces")
        return bool(cuts)

    def _forget(self, origin_id: str) -> None:
        if cut := self._cuts.pop(origin_id, None):
            for photo in cut.photos:
                self._catalogue.by_name.pop(photo.name, None)


def _suffix(file: str) -> str:
    return file[file.rfind(".") :].lower()


def _stem(file: str) -> str:
    return file.rpartition(".")[0].casefold()


def _starts_of(name: str) -> tuple[str, str]:
    """The names that a video or a panorama would have to have for one of its photos to be called this."""
    return name.rpartition("/")[0], name.rpartition("_face")[0]


def _sampled_digest(path: Path) -> str:
    """Of its size and both its ends, since a video is too long to read twice."""
    with path.open("rb") as stream:
        head, size = stream.read(_SAMPLED_BYTES), stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - _SAMPLED_BYTES))
        return hashlib.sha256(b"%d%b%b" % (size, head, stream.read())).hexdigest()[:24]
