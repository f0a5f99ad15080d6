"""Writes the photos of a panorama or a video, once."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from scenewright.core.arrays import Array
from scenewright.core.capture.media import Cut, Media, Origin
from scenewright.core.capture.options import Projection
from scenewright.core.capture.panoramas import WHOLE_SPHERE, Latitudes, is_two_to_one, tagged_latitudes, wraps_round
from scenewright.core.capture.photos import MAX_PHOTOS, MIN_SIDE_PX, inspect_photo
from scenewright.core.errors import InputError, describe
from scenewright.core.formats.atomic import naming
from scenewright.core.formats.images import read_image
from scenewright.core.formats.telemetry import Track, read_track, track_of
from scenewright.core.progress import Reporter
from scenewright.core.scene.photo import Photo

if TYPE_CHECKING:  # panoramas need no FFmpeg
    from scenewright.core.formats.video import Frame, Video

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]
_WRITERS = 3
_LOOK_AT_S = (0.0, 1.0, 2.0)  # a video may fade in


def cut_panorama(media: Media, origin: Origin) -> Cut:
    path = Path(origin.path)
    whole = inspect_photo(path.parent, path.name, 0)
    whole = replace(whole, id=origin.id, name=origin.name, file=f"{origin.folder}/panorama")
    pixels = read_image(path, whole.orientation)
    return Cut(origin, list(_faces(media, origin, whole, pixels, tagged_latitudes(path) or WHOLE_SPHERE)))


def cut_video(media: Media, origin: Origin, reporter: Reporter) -> Cut:
    from scenewright.core.capture.picking import Picker
    from scenewright.core.formats.video import open_video

    path, options, photos = Path(origin.path), origin.options, list[Photo]()
    with open_video(path) as video:
        frames = _with_progress(video, options.end_s, reporter)
        first = next(frames)
        if min(size := (first.decoded.width, first.decoded.height)) < MIN_SIDE_PX:
            raise InputError(f"{path}: {size[0]}x{size[1]} pixels is too small to use")
        panorama = options.projection is Projection.EQUIRECTANGULAR
        if options.projection is Projection.AUTO:
            panorama = video.is_spherical(first) or (is_two_to_one(*size) and _wraps_round(path))
        picker = Picker(options, video.luma, panorama)

        def write(frame: "Frame") -> list[Photo]:
            name, file = (f"{folder}/{frame.number:06}" for folder in (origin.name, origin.folder))
            whole = Photo(f"{origin.id}-{frame.number:06}", name, 0, file, "", 0, 0, time_s=frame.time_s)
            if panorama:
                return list(_faces(media, origin, whole, video.pixels(frame), WHOLE_SPHERE))
            return [_write(media, whole, video.pixels(frame))]

        for written in _beside_decoding(write, picker.pick(chain([first], frames))):
            photos += written
            if len(photos) > MAX_PHOTOS:
                raise InputError(f"{path}: gives more than the limit of {MAX_PHOTOS:,} photos; pick fewer frames")
        if not photos:
            raise InputError(f"{path}: no frame can be used ({picker.log})")
        media.keep_frame_log(origin, picker.log)
        track = _track(origin, video)
        return Cut(origin, [_in_time_and_place(photo, video, track) for photo in photos], video.problems)


def _beside_decoding(write: Callable[["Frame"], list[Photo]], frames: Iterator["Frame"]) -> Iterator[list[Photo]]:
    """The decoder need not wait for a frame to be written, but only a few are held: one may take 100 MB."""
    with ThreadPoolExecutor(_WRITERS) as pool:
        running: deque[Future[list[Photo]]] = deque()
        for frame in frames:
            running.append(pool.submit(write, frame))
            while running and (running[0].done() or len(running) > _WRITERS):
                yield running.popleft().result()
        yield from (each.result() for each in running)


def _with_progress(video: "Video", end_s: float, reporter: Reporter) -> Iterator["Frame"]:
    length_s = min(end_s or video.duration_s, video.duration_s)
    for frame in video.frames():
        reporter.progress("Picking frames", min(0.999, frame.time_s / length_s) if length_s else 0, video.path.name)
        yield frame


def _wraps_round(path: Path) -> bool:
    from scenewright.core.formats.video import open_video

    with open_video(path) as video:
        frames = video.frames()
        tried = (next((frame for frame in frames if frame.time_s >= time_s), None) for time_s in _LOOK_AT_S)
        return any(frame and wraps_round(video.pixels(frame)) for frame in tried)


def _track(origin: Origin, video: "Video") -> Track | None:
    if origin.telemetry:
        try:
            return read_track(Path(origin.telemetry))
        except (InputError, OSError) as error:
            video.problems.append(f"takes no GPS from {describe(error)}")
    return track_of(video.subtitles)


def _in_time_and_place(photo: Photo, video: "Video", track: Track | None) -> Photo:
    time_s, started = photo.time_s or 0.0, (track and track.started) or video.started
    gps, pitch_deg = track.at(time_s) if track else (None, None)
    taken = f"{started + timedelta(seconds=time_s):%Y:%m:%d %H:%M:%S.%f}"[:-3] if started else ""
    # Two untagged videos of one size need not share a lens, so each counts as a device of its own.
    return replace(photo, device=f"{video.device or video.path.stem} video", taken=taken, gps=gps, pitch_deg=pitch_deg)


def _faces(media: Media, origin: Origin, whole: Photo, pixels: Array, latitudes: Latitudes) -> Iterator[Photo]:
    from scenewright.core.capture.faces import splitter_for

    try:
        splitter = splitter_for(pixels.shape[1], pixels.shape[0], latitudes, origin.options)
    except InputError as error:
        raise InputError(f"{origin.path}: {error}") from None
    for slot, face in splitter.split(pixels, whole.id):
        name, file = f"{whole.name}_{slot.sensor}", f"{whole.file}_{slot.sensor}"
        photo = replace(whole, id=f"{whole.id}-{slot.sensor}", name=name, file=file, orientation=1)
        yield _write(media, replace(photo, focal_px=slot.focal_px, rig_slot=slot), face)


def _write(media: Media, photo: Photo, pixels: Array) -> Photo:
    """`photo`'s name and file lack their suffix."""
    if pixels.shape[2] == 4:
        suffix, (_, encoded) = ".png", cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA))
    else:
        suffix, (_, encoded) = ".jpg", cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _JPEG)
    path = media.path / (photo.file + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming(path):
        path.write_bytes(encoded.data)
    digest, (height, width) = hashlib.sha256(encoded.data).hexdigest()[:24], pixels.shape[:2]
    return replace(photo, name=photo.name + suffix, file=photo.file + suffix, digest=digest, width=width, height=height)
