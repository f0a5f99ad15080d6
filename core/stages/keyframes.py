"""The few frames of an event that are calibrated like photos, and their matches."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.curation import Curation
from scenewright.core.dynamic.clips import Clip, listed, shared_span
from scenewright.core.dynamic.resection import keyframes
from scenewright.core.graph.verification import verify_pair
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.matches import Keypoints, MatchGraph
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.clips import clips_of
from scenewright.core.stages.curate import gather_curation
from scenewright.core.stages.movers import corners_of, movers_of
from scenewright.core.stages.sync import synchronise

_ALL_PAIRS_UP_TO = 40  # keyframes
_INSTANTS = 12
_MAX_KEYPOINTS = 2**16  # matches number them in 16 bits
_FLAT_SHARE, _FLAT_TOLERANCE = 0.9, 0.004


class Keyframes:
    def __init__(self, project: Project, clips: list[Clip], options: CalibrationOptions, reporter: Reporter) -> None:
        self._project, self._clips, self._options, self._reporter = project, clips, options, reporter
        self._places = {photo.name: (clip, at) for clip in clips for at, photo in enumerate(clip.frames)}
        self._movers = {clip.name: movers_of(project, clip, reporter) for clip in clips}
        self.fixed, names, excluded = list[str](), set[str](), project.excluded_names()
        for clip in clips:
            corners, first = corners_of(project, clip), clip.frames[0]
            usable = np.flatnonzero([photo.name not in excluded for photo in clip.frames])
            keys = keyframes(corners, clip.rate_hz, max(first.width, first.height))
            names |= {clip.frames[usable[np.abs(usable - key).argmin()]].name for key in keys}
            self.fixed += [clip.name] * corners.camera_is_fixed
        self.photos = [project.photos_by_name[name] for name in sorted(names)]

    def static(self) -> Curation:
        """Their matches, but for those on anything that moves."""
        curation = self._matched(self.photos)
        keypoints, matches = curation.graph.keypoints, {}
        moving = [self._is_moving(*each) for each in zip(self.photos, keypoints, strict=True)]
        for (a, b), found in curation.graph.matches.items():
            still = ~moving[a][found.indices[:, 0]] & ~moving[b][found.indices[:, 1]]
            is_tied = (a, b) in curation.ties
            matches[a, b] = found if is_tied else verify_pair(found.indices[still], (a, b), self.photos, curation.graph)
        return replace(curation, graph=MatchGraph(keypoints, matches))

    def with_movers(self, static: Curation) -> Curation:
        """Fixed cameras far apart may share only the subject. At each instant it gives them more points in common."""
        synchronise(self._project, self._reporter, use_poses=False)
        clips = [clip for clip in clips_of(self._project) if clip.name in self.fixed]
        key_of = {self._clip_of(photo): key for key, photo in enumerate(self.photos)}
        keypoints, indices = list(static.graph.keypoints), {pair: m.indices for pair, m in static.graph.matches.items()}
        for time_s in np.linspace(*shared_span(clips), _INSTANTS).tolist():
            photos = [clip.frames[at] for clip in clips if (at := clip.frame_at(time_s)) is not None]
            graph, keys, rows = self._matched(photos).graph, [key_of[self._clip_of(photo)] for photo in photos], []
            for photo, found, key in zip(photos, graph.keypoints, keys, strict=True):
                moving, (pixels, colours) = self._is_moving(photo, found), vars(keypoints[key]).values()
                moving &= len(pixels) + np.cumsum(moving) < _MAX_KEYPOINTS
                rows.append(np.where(moving, len(pixels) + np.cumsum(moving) - 1, -1))
                keypoints[key] = Keypoints(np.r_[pixels, found.pixels[moving]], np.r_[colours, found.colours[moving]])
            for (a, b), matches in graph.matches.items():
                more = np.column_stack([rows[a][matches.indices[:, 0]], rows[b][matches.indices[:, 1]]])
                pair, more = (keys[a], keys[b]), more[(more >= 0).all(axis=1)]
                pair, more = (pair, more) if pair[0] < pair[1] else (pair[::-1], more[:, ::-1])
                indices[pair] = np.concatenate([indices.get(pair, more[:0]), more])
        pooled = MatchGraph(keypoints, {})
        pooled.matches.update({pair: verify_pair(each, pair, self.photos, pooled) for pair, each in indices.items()})
        pooled.matches.update({pair: static.graph.matches[pair] for pair in static.ties})
        return replace(static, graph=pooled)

    def why_unplaced(self, curation: Curation) -> str:
        keypoints, close = curation.graph.keypoints, set[str]()
        for (a, b), matches in curation.graph.matches.items():
            names = {self._clip_of(self.photos[a]), self._clip_of(self.photos[b])}
            if len(names) == 2 and len(matches.inliers) >= 50:
                here, there = keypoints[a].pixels[matches.inliers[:, 0]], keypoints[b].pixels[matches.inliers[:, 1]]
                tolerance_px = _FLAT_TOLERANCE * max(self.photos[b].width, self.photos[b].height)
                close |= (
                    names
                    if cv2.findHomography(here, there, cv2.RANSAC, tolerance_px)[1].mean() > _FLAT_SHARE
                    else set()
                )
        if close:
            return f"{listed(sorted(close))} are too close together to triangulate; film from places further apart"
        return (
            f"{listed([clip.name for clip in self._clips])} share no view, or see it from sides too unlike to be "
            "matched; import them with their poses"
        )

    def _clip_of(self, photo: Photo) -> str:
        return self._places[photo.name][0].name

    def _matched(self, photos: list[Photo]) -> Curation:
        """As if the project held only these, with a lens for each clip."""
        own = [replace(photo, device=self._clip_of(photo)) for photo in photos]
        few = Project(self._project.path, replace(self._project.manifest, photos=own))
        options = replace(self._options, all_pairs=self._options.all_pairs or len(photos) <= _ALL_PAIRS_UP_TO)
        return gather_curation(few, options, self._reporter)

    def _is_moving(self, photo: Photo, keypoints: Keypoints) -> Array:
        clip, at = self._places[photo.name]
        mask = self._movers[clip.name].mask(at)
        places = keypoints.pixels / (photo.width, photo.height) * mask.shape[::-1]
        columns, rows = np.clip(places.astype(int), 0, np.subtract(mask.shape[::-1], 1)).T
        moving: Array = mask[rows, columns]
        return moving
