"""One run of the repair loop on a project."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import Round, Rounds, State
from scenewright.core.project.scene_files import read_splat_scene, write_splat_scene
from scenewright.core.project.slots import key_of
from scenewright.core.repair.built_in import BuiltIn, Fitted
from scenewright.core.repair.drawing import Drawer, pixels_of
from scenewright.core.repair.effort import Effort, Phase, Timetable
from scenewright.core.repair.evidence import CHANNELS
from scenewright.core.repair.generating import MAX_PIXELS, accepted_views, generate
from scenewright.core.repair.options import BUILT_IN, DIFIX, NONE, RepairOptions
from scenewright.core.repair.repairer import Repairer, Unchanged
from scenewright.core.repair.retraining import DEEPEST_REWIND, SHALLOWEST_REWIND, Pacing, joined, retrained
from scenewright.core.repair.steadying import Backdrop, steadying
from scenewright.core.repair.targets import SURVEY_PIXELS, at_moment, on_the_way, spread, usual_distance
from scenewright.core.repair.understudies import COARSE_PIXELS, Understudies, subset
from scenewright.core.repair.validation import Validation
from scenewright.core.repair.witnesses import remoteness
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.repair_targets import chosen_targets, moment_of, suggested_targets
from scenewright.core.stages.summaries import StageFinished
from scenewright.core.stages.training_plan import plan_training, planned
from scenewright.core.training.parts import Part
from scenewright.core.training.training_set import TrainingSet

_STEADYING, _FITTING, _GENERATED = 0.45, 0.2, 0.35
"""Shares of the time."""
_REDONE = 1.5  # of the schedule, redone by a steadying that is as long as the training
_FEW_STEPS_PER_PHOTO = 5
_ENDING = 0.01  # of the time, for tidying up and leaving
_MAX_TARGETS, _MAX_ON_THE_WAY, _VALIDATION_PHOTOS, _REHEARSAL_PHOTOS = 32, 12, 8, 64
_TOLERANCE_DB = 0.5
_STEADYING_TOLERANCE_DB = 1.5  # it is meant to fit the training photos less slavishly


def run_repair(
    project: Project,
    rounds: Rounds,
    options: RepairOptions,
    repairer: Repairer | None,
    reporter: Reporter,
    began_s: float,
) -> None:
    """The time counts from `began_s` on the monotonic clock, but for loading a pretrained model."""
    with ExitStack() as stack:
        scene = read_splat_scene(rounds.folder_of(rounds.current))
        time_s = moment_of(project, scene, options.time_s)
        used_s = time.monotonic() - began_s
        repairer = repairer or _ready_made(options, reporter, stack)
        began_s = time.monotonic() - used_s
        with ThreadPoolExecutor(1) as loader:  # diffusers takes seconds to load, and would stall training
            if not repairer:
                loader.submit(import_module, "scenewright.core.repair.denoiser")
            run = _Run(project, rounds, options, reporter, scene, time_s)
        run.run(repairer, time.monotonic() - began_s)


def _ready_made(options: RepairOptions, reporter: Reporter, stack: ExitStack) -> Repairer | None:
    """Loaded before any work, so that missing weights change nothing. The built-in one has yet to be fitted."""
    if options.repairer in (BUILT_IN, NONE):
        return Unchanged() if options.repairer == NONE else None
    if options.repairer == DIFIX:
        from scenewright.core.repair.difix import Difix

        return Difix(options, reporter, stack)
    from scenewright.core.repair.image_to_image import ImageToImage

    return ImageToImage(options.repairer, options.prompt, options.strength, reporter)


class _Run:
    def __init__(
        self,
        project: Project,
        rounds: Rounds,
        options: RepairOptions,
        reporter: Reporter,
        scene: SplatScene,
        time_s: float | None,
    ) -> None:
        self._project, self._rounds, self._options, self._reporter = project, rounds, options, reporter
        self._scene, self._time_s, self._whole = scene, time_s, Effort(options.seconds, options.steps)
        self._overhead_s = 0.0
        trained = project.training_options()
        self._trained = Effort(trained.seconds or (scene.losses[-1][0] if scene.losses else 60.0), trained.steps)
        seconds = self._trained.seconds + _STEADYING * options.seconds
        training = replace(trained, seconds=seconds, steps=None, device=options.device)
        self._job = plan_training(project, training, reporter, scene)
        if options.steps:
            self._job.budget = replace(self._job.budget, splats=len(scene.splats))
        self._real, self._gsplat = self._job.data, self._job.uses_gsplat
        self._pixels = min(MAX_PIXELS, float(np.median([pixels_of(view) for view in self._real.views])))
        self._distance = usual_distance(self._real.views, Drawer(scene, SURVEY_PIXELS, self._gsplat))

        marked, held_out = chosen_targets(project, scene, time_s)
        self._key = key_of(time_s, [view.cam_from_world.round(5).tolist() for view in marked])
        reporter.progress("Choosing views", 0.0)
        marked = marked or [view for view, _ in suggested_targets(project, scene, time_s)]
        self._targets = self._most_remote(marked, _MAX_TARGETS - min(len(held_out), _MAX_TARGETS // 2))
        self._targets += self._most_remote(held_out, _MAX_TARGETS - len(self._targets))
        to_targets = [remoteness(view, self._real.views, self._distance) for view in self._targets]
        self._nearest: list[int] = np.argsort(np.min(to_targets or [np.zeros(len(self._real.views))], axis=0)).tolist()

    def run(self, repairer: Repairer | None, used_s: float) -> None:
        waiting, review = self._rounds.waiting, self._options.review
        steady = not (waiting or self._rounds.current or self._scene.motion)
        reaches = self._reaches(waiting or self._rounds.current, afresh=not waiting)[: 1 if review else None]
        fit = bool(reaches) and not repairer and not self._repairer_path.exists()
        trained_on = ([waiting.reach] if waiting else []) + ([] if review else reaches)
        shares = _STEADYING * steady + _FITTING * fit + sum(map(self._share, trained_on))
        whole = self._whole * (shares if review else 1)
        timetable = Timetable(whole, shares or 1, used_s + _ENDING * whole.seconds)
        if steady:
            self._steady(timetable.take(_STEADYING))
        if waiting and not self._train_on(waiting, timetable.take(self._share(waiting.reach))):
            return
        for reach in reaches:
            repairer = repairer or self._built_in(timetable.take(_FITTING) if fit else None)
            made = self._generate(repairer, reach)
            if review or not self._train_on(made, timetable.take(self._share(reach), self._overhead_s)):
                return

    @property
    def _all_reaches(self) -> list[float]:
        return [(step + 1) / self._options.rounds for step in range(self._options.rounds)]

    def _share(self, reach: float) -> float:
        """The further out a round is, the more of the time it gets."""
        return _GENERATED * reach**2 / sum(each**2 for each in self._all_reaches)

    def _most_remote(self, views: list[View], count: int) -> list[View]:
        if len(views) <= count:
            return views
        worth = np.array([remoteness(view, self._real.views, self._distance).min() for view in views])
        return [views[index] for index in spread(views, count, self._distance, worth + 0.01)]

    def _reaches(self, last: Round | None, afresh: bool) -> list[float]:
        """The steps outward that are left. `afresh` starts over if the last round got all the way."""
        reached = last.reach if last and last.targets == self._key and not (afresh and last.reach == 1) else 0
        return [reach for reach in self._all_reaches if reach > reached and self._targets]

    @property
    def _rehearsed(self) -> list[int]:
        names = {view.name for view in at_moment(self._real.views, self._time_s)}
        return sorted([index for index in self._nearest if self._real.views[index].name in names][:_REHEARSAL_PHOTOS])

    @property
    def _repairer_path(self) -> Path:
        """A fit serves again for the same evidence, the same photos and about the same effort."""
        effort = round(np.log2(self._options.steps or self._options.seconds))
        return (
            self._rounds.folder / f"repairer-{key_of(CHANNELS, self._rehearsed, bool(self._options.steps), effort)}.h5"
        )

    def _built_in(self, effort: Effort | None) -> BuiltIn:
        if effort:
            data = subset(self._real, self._rehearsed, min(COARSE_PIXELS, self._pixels))
            data = replace(data, views=[replace(view, time_s=None) for view in data.views])
            understudies = Understudies(self._job.backend, self._gsplat, self._job.model, data, self._distance)
            fitted = Fitted.to(understudies, effort, self._reporter)
            for old in self._rounds.folder.glob("repairer-*.h5"):
                old.unlink()
            fitted.write(self._repairer_path)
        else:
            fitted = Fitted.read(self._repairer_path)
        times_s = [self._time_s or 0, *(self._real.views[index].time_s or 0 for index in self._rehearsed)]
        earlier = self._drawer(read_splat_scene(self._rounds.trained))
        return BuiltIn(fitted, earlier, self._real, (min(times_s), max(times_s)))

    def _generate(self, repairer: Repairer, reach: float) -> Round:
        made = replace(self._rounds.begin(), repairer=repairer.name, targets=self._key, reach=reach)
        targets = self._targets if reach == 1 else self._most_remote(self._targets, _MAX_ON_THE_WAY)
        views = [on_the_way(target, self._real.views, self._distance, reach) for target in targets]
        made = generate(self._rounds, made, views, repairer, self._drawer(self._scene), self._real, self._reporter)
        self._save(made)
        return made

    def _steady(self, effort: Effort) -> None:
        """A first round on real photos alone. The longer it is against the training, the further back it starts."""
        ratio = effort.steps / self._trained.steps if effort.steps and self._trained.steps else None
        ratio = ratio or effort.seconds / self._trained.seconds
        rewind = float(np.clip(1 - _REDONE * ratio, DEEPEST_REWIND, SHALLOWEST_REWIND))
        if not self._train(self._rounds.begin(), self._real, *steadying(self._scene.splats, rewind), rewind, effort):
            self._job = planned(replace(self._job, parts=[], scene=self._scene))  # parts have moved on with the splats

    def _train_on(self, made: Round, effort: Effort) -> bool:
        if not any(self._rounds.verdict(each).accepted for each in made.generated):
            self._reporter.notice(
                f"Round {made.number} was dropped: every repair was rejected or went against the photos."
            )
            self._save(replace(made, state=State.ROLLED_BACK))
            return False
        data = joined(self._real, *accepted_views(self._rounds, self._rounds.lineage(made)))
        real, newest = (frozenset(each.name for each in views) for views in (self._real.views, made.generated))
        return self._train(made, data, self._scene.splats, [Pacing(real, newest)], SHALLOWEST_REWIND, effort)

    def _train(
        self, made: Round, data: TrainingSet, start: Splats, parts: list[Part], rewind: float, effort: Effort
    ) -> bool:
        """Returns whether the new scene was put in use."""
        job, before, began_s = self._job, self._scene, time.monotonic()
        steadied = not all(each.repairer for each in self._rounds.lineage(self._rounds.current))
        if not before.sky and (steadied or not made.repairer):  # else its cost would count against the repairs
            parts = [*parts, Backdrop()]
        phase = Phase(self._reporter, f"Training round {made.number}", first=rewind, previews=True)
        trainer = retrained(job.backend, start, data, job.budget, [*job.parts, *parts], rewind, effort, phase)
        after = replace(trainer.scene(job.model), up=before.up, held_out=before.held_out, losses=before.losses)
        scores = self._validation_db(made, before, after)
        tolerance_db = _TOLERANCE_DB if made.repairer else _STEADYING_TOLERANCE_DB
        kept = scores[1] >= scores[0] - tolerance_db or (self._options.keep_worse and bool(np.isfinite(scores[1])))
        made = replace(made, state=State.KEPT if kept else State.ROLLED_BACK, validation_db=scores)
        write_splat_scene(self._rounds.folder_of(made), after)
        if kept:
            self._scene = after
        else:
            hurried = trainer.steps < _FEW_STEPS_PER_PHOTO * len(data.views)
            self._reporter.notice(
                f"Round {made.number} was rolled back: real photos lost {scores[0] - scores[1]:.2f} dB."
                + f" It had time for only {trainer.steps:,} steps; give it more seconds." * hurried
            )
        self._save(made)
        self._overhead_s = max(0.0, time.monotonic() - began_s - effort.seconds)
        return kept

    def _drawer(self, scene: SplatScene) -> Drawer:
        return Drawer(scene, self._pixels, self._gsplat)

    def _validation_db(self, made: Round, before: SplatScene, after: SplatScene) -> tuple[float, float]:
        """Before and after, by the test that the round does worst in."""
        views, nearest = [each.view for each in made.generated], self._nearest[:_VALIDATION_PHOTOS]
        validation = Validation(self._real, nearest, views, self._drawer(before))
        scores = zip(validation.scores_db(before), validation.scores_db(after), strict=True)
        return min(scores, key=lambda pair: pair[1] - pair[0])

    def _save(self, made: Round) -> None:
        self._rounds.save(made)
        if made.state is State.KEPT:
            self._project.decisions.record(*self._rounds.choosing(made))
        self._reporter.emit(StageFinished(made))
