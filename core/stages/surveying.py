"""The heavy half of `survey`: one cluster after another is matched, placed, adjusted and given depth."""

import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from scenewright.core.alignment.crs import WGS84, converted
from scenewright.core.arrays import Array
from scenewright.core.calibration.cameras import camera_groups
from scenewright.core.depth.estimation import dense_depth
from scenewright.core.depth.frames import Frame
from scenewright.core.errors import InputError
from scenewright.core.machine import release_freed_memory
from scenewright.core.models.depth import load_depth_model
from scenewright.core.options import CalibrationOptions
from scenewright.core.progress import Reporter
from scenewright.core.project.curation_topics import VERDICTS, Verdict, by_pair
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.rendering.lens import pinhole_for, undistort
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.scene.rig import Setup
from scenewright.core.stages.georeference import fixes_of, settings_of
from scenewright.core.stages.loading import load_photo
from scenewright.core.stages.match import features_key, find_features
from scenewright.core.stages.setup import setup_of
from scenewright.core.survey.adjustment import FINE, ROUGH, adjust
from scenewright.core.survey.block import Block
from scenewright.core.survey.clusters import Cluster, plan_clusters
from scenewright.core.survey.describing import datum_of, georeference_of, with_depth, with_poses
from scenewright.core.survey.frame_depth import FrameDepth, disagreement
from scenewright.core.survey.options import SurveyOptions
from scenewright.core.survey.patches import sketch
from scenewright.core.survey.placing import place_cluster
from scenewright.core.survey.records import ClusterRecord, FrameRecord, SurveyPreview
from scenewright.core.survey.store import State, SurveyStore
from scenewright.core.survey.tying import match_pairs, pairs_around, pairs_in_order

_WHOLE_GROWTH = 1.6  # all frames are adjusted together when they have grown by this much, a fixed cost per frame
_HELPERS = 24
_FEATURES = CalibrationOptions.max_features


class Surveyor:
    def __init__(self, project: Project, options: SurveyOptions, redo: bool, reporter: Reporter) -> None:
        self.project, self.options, self.reporter, self.store = project, options, reporter, SurveyStore(project)
        self._predictor = load_depth_model(options.model) if options.model else None
        key, photos, stored = (
            self.store.work_key(options),
            {(p.id, p.digest) for p in project.photos},
            self.store.resume(),
        )
        if redo or not stored or stored[0].key != key or not photos.issuperset(stored[0].photos):
            stored = State(key, options), Block()
            self.store.save(*stored)
            shutil.rmtree(self.store.work / "clusters", ignore_errors=True)
        self.state, self.block = stored
        self.photos: list[Photo] = []
        """In the order of the flight."""
        self.seconds: dict[str, float] = {}
        self.why_no_gps = ""

    def advance(self, project: Project, complete: bool) -> None:
        """Work through the clusters that the project's photos now make up, and that are not done."""
        self._list_frames(project)
        if complete and len(self.photos) < 3:
            raise InputError(f"{project.path}: a survey needs at least three photos, and it has {len(self.photos)}")
        plan = plan_clusters(len(self.photos), self.options.cluster, complete)
        for number, cluster in enumerate(plan):
            if [each.cluster for each in self.state.record.clusters[number : number + 1]] != [cluster]:
                self.reporter.progress("Surveying", number / len(plan), f"cluster {number + 1:,} of {len(plan):,}")
                self._work_on(number, cluster)

    @property
    def guesses_focal(self) -> bool:
        return not any(photo.focal_px for photo in self.photos) and not self._known.lenses

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[stage] = round(self.seconds.get(stage, 0) + time.perf_counter() - began, 3)

    def depth_camera(self, camera: Camera) -> Camera:
        return camera.scaled(
            0.5 ** max(0, math.ceil(math.log2(max(camera.width, camera.height) / self.options.depth_px)))
        )

    def seam(self, number: int, cluster: Cluster, corrected: bool = False) -> float | None:
        """Between a cluster and the one before it."""
        pairs, block = [], self.block
        for frame in cluster.with_depth[:2]:
            files = [self.store.depth_file(each, frame) for each in (number - 1, number)]
            if all(file.exists() for file in files):
                both = map(FrameDepth.read, files)
                anchors = block.seen_in(frame)["keypoint"], block.anchor_depths(frame)
                first, second = (each.corrected(*anchors) if corrected else each for each in both)
                pairs.append((first, second))
        return disagreement(pairs)

    def _list_frames(self, project: Project) -> None:
        """Those that are known keep their numbers."""
        self.project, self.store, excluded = project, SurveyStore(project), project.excluded_names()
        by_id = {photo.id: photo for photo in project.photos if photo.name not in excluded}
        known = [by_id.pop(photo_id) for photo_id, _ in self.state.photos]
        timed = all(photo.taken for photo in by_id.values())
        self.photos = known + sorted(by_id.values(), key=lambda photo: (photo.taken * timed, photo.name))
        frames = {photo.name: frame for frame, photo in enumerate(self.photos)}
        places = {place: frames[photo.name] for place, photo in enumerate(project.photos) if photo.name in frames}
        self._known = Setup(setup_of(project).among(places).lenses)
        if fisheyes := [lens.name for lens in self._known.lenses.values() if lens.camera.fisheye]:
            raise InputError(f"{project.path}: the lens {fisheyes[0]} is a fisheye, which a survey cannot use")

    def _work_on(self, number: int, cluster: Cluster) -> None:
        state, block, self.seconds = self.state, self.block, {}
        photos, known = self.photos[: max(cluster.stop, len(block.frames))], len(block.frames)
        block.grow([group - 1 for group in camera_groups(photos, True, self._known)])
        self._read_gps(cluster.frames)
        self._calibrate(cluster.frames, known)
        frames = [*state.record.frames, *(FrameRecord(photo.name) for photo in photos[known:])]
        release_freed_memory()  # or what matching and adjusting freed would lie under the depth maps, more each time
        with self.timing("depth"):
            patches = self._measure_depth(number, cluster, frames)
        done = ClusterRecord(cluster, self.seconds, self.seam(number, cluster))
        state.photos = [(photo.id, photo.digest) for photo in photos]
        state.record = replace(
            state.record,
            frames=with_poses(frames, block),
            clusters=[*state.record.clusters[:number], done],
            patches=list(dict.fromkeys([*state.record.patches, *patches])),
            georeference=georeference_of(block, [photo.name for photo in photos]),
        )
        self.store.save(state, block)
        self.reporter.emit(SurveyPreview())

    def _read_gps(self, frames: list[int]) -> None:
        settings, block = settings_of(self.project), self.block
        names = [self.photos[frame].name for frame in frames]
        if not settings.gps or not (fixes := fixes_of(self.project, names, self.reporter.notice)):
            return
        block.datum = block.datum or datum_of(fixes, settings)
        if fixes.height_datum == block.datum.kind:
            on_map = converted(fixes.positions, WGS84, block.datum.crs)
            block.frames["gps"][np.array(frames)[fixes.rows]] = on_map - block.datum.origin

    def _calibrate(self, frames: list[int], known: int) -> None:
        """Frames before `known` were in an earlier cluster, and are tied to their own surroundings already."""
        block, start, lenses = self.block, frames[0], np.count_nonzero(self.block.lenses["terms"][:, 0])
        tried = pairs_in_order(frames) | {(a, b) for a, b in pairs_around(block, frames) if a >= start or b >= known}
        graphs, was_on_earth = [self._match(tried)], block.on_earth
        with self.timing("placing"):
            involved, graph = graphs[0]
            first = involved.index(start)
            inside = {(a - first, b - first): matches for (a, b), matches in graph.matches.items() if a >= first}
            if inside:
                own = MatchGraph(graph.keypoints[first:], inside)
                setup = self._known.among({frame: frame - start for frame in frames})
                photos = self.photos[start : frames[-1] + 1]
                self.why_no_gps = place_cluster(block, frames, photos, own, setup, self.reporter)
        if block.on_earth != was_on_earth:
            self.state.record = replace(self.state.record, patches=[])  # they are in the old frame
        unguided = [frame for frame in block.placed if frame >= known and np.isnan(block.frames["gps"][frame, 0])]
        if more := pairs_around(block, unguided) - tried:
            graphs.append(self._match(more))
        with self.timing("adjusting"):
            for each in graphs:
                block.add_matches(*each)
            if own_frames := [frame for frame in block.placed if frame >= start]:
                adjust(block, own_frames, ROUGH, self.reporter)
            renewed = block.on_earth != was_on_earth or lenses != np.count_nonzero(block.lenses["terms"][:, 0])
            if block.placed and (renewed or len(block.placed) >= _WHOLE_GROWTH * self.state.adjusted_whole):
                adjust(block, block.placed, FINE, self.reporter)
                self.state.adjusted_whole = len(block.placed)

    def _match(self, pairs: set[Pair]) -> tuple[list[int], MatchGraph]:
        verdicts = by_pair(self.project.decisions.of(VERDICTS), [photo.id for photo in self.photos])
        rejected, masks = {pair for pair, verdict in verdicts.items() if verdict is Verdict.REJECT}, Masks(self.project)

        def features_of(frame: int) -> dict[str, Array]:
            """A file each: the shards that `calibrate` maps into memory would grow with the flight."""
            path = self.store.work / "features" / f"{features_key(masks, self.photos[frame], _FEATURES)}.h5"
            with suppress(InputError), reading(path) as file:
                return {name: values[()] for name, values in file.items()}
            with writing(path) as file:
                file.update(features := find_features(self.project, masks, _FEATURES, self.photos[frame]))
            return features

        with self.timing("matching"):
            return match_pairs(pairs, rejected, self.photos, features_of, self.reporter)

    def _measure_depth(self, number: int, cluster: Cluster, records: list[FrameRecord]) -> list[str]:
        """It fills in `records`, and returns the cluster's patch of the map, if it has one."""
        block, store = self.block, self.store
        if not (wanted := [frame for frame in cluster.with_depth if block.frames["placed"][frame]]):
            return []
        ties = np.bincount(block.sightings["frame"][block.rows_tied_to(wanted)], minlength=len(block.frames))
        ties[wanted] = 0
        helpers = [frame for frame in np.argsort(-ties)[:_HELPERS].tolist() if ties[frame]]
        loaded = list(self.reporter.map("Reading photos", self._frame, wanted + helpers))
        own, others = loaded[: len(wanted)], loaded[len(wanted) :]
        maps = dense_depth(own, others, stereo=self.options.stereo, predictor=self._predictor, reporter=self.reporter)

        def keep(place: int) -> FrameRecord:
            frame, found = wanted[place], maps[place]
            seen, camera, file = block.seen_in(frame), block.camera(frame), store.depth_file(number, frame)
            anchors = seen["keypoint"], seen["pixel"] / (camera.width, camera.height), block.anchor_depths(frame)
            (stored := FrameDepth.of(found, self.depth_camera(camera), *anchors)).write(file)
            return with_depth(replace(records[frame], fit=found.fit), stored, store.relative(file))

        for frame, record in zip(wanted, self.reporter.map("Saving depth", keep, range(len(wanted))), strict=True):
            if frame > cluster.depth_start or not records[frame].depth_file or not number:
                records[frame] = record  # of two shared frames, each cluster keeps the one that it surrounds
        sketch(own, maps).write(path := store.work / "clusters" / f"{number}.h5")
        return [store.relative(path)]

    def _frame(self, frame: int) -> Frame:
        view = self.block.view(frame, self.photos[frame].name)
        camera = self.depth_camera(view.camera)
        image = undistort(load_photo(self.project, view.name, camera), camera)
        return Frame(replace(view, camera=pinhole_for(camera)), image, self.block.seen_in(frame)["point"].astype(float))
