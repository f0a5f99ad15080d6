# ruff: noqa: F811
import json
import sys
from contextlib import ExitStack
from dataclasses import replace

import cv2
import numpy as np
import pytest

from scenewright.core.errors import Cancelled, InputError
from scenewright.core.formats.images import read_image
from scenewright.core.geometry.poses import look_at
from scenewright.core.options import TrainingOptions
from scenewright.core.progress import SILENT, Notice, Progress, Reporter
from scenewright.core.project import rounds as round_files
from scenewright.core.project.privacy import Privacy
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import VERDICTS, Rounds, Stroke, Verdict
from scenewright.core.rendering.picture import Picture
from scenewright.core.repair.difix import Difix
from scenewright.core.repair.drawing import Drawer, opaque
from scenewright.core.repair.effort import Effort
from scenewright.core.repair.evidence import CHANNELS, GAIN, USUAL_MIX, Pair
from scenewright.core.repair.generating import accepted_views
from scenewright.core.repair.options import RepairOptions
from scenewright.core.repair.repairer import Repair, Request, repaired
from scenewright.core.repair.warping import Warper
from scenewright.core.repair.witnesses import Witnesses, sampled
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.camera_path import Key
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.repair import list_rounds, repair, use_round
from scenewright.core.stages.studio import Studio
from scenewright.core.stages.train import train
from scenewright.core.synthetic.campus import UP, Campus
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_posed
from scenewright.core.synthetic.paths import ground_path
from scenewright.core.training.training_set import TrainingSet
from tests.repairable import repairable, trained_for_repair  # noqa: F401
from tests.sliding import Sliding

QUICK = RepairOptions(steps=40, rounds=1, repairer="none")


class Doing:
    name = "test"

    def __init__(self, work):
        self.repair = work


def table_of(project):
    return load_scene(project).splats.table


def mark(project, lift):
    scene = load_scene(project)
    view = scene.views[3]
    raised = replace(view, cam_from_world=look_at(view.centre + lift * UP, 8 * UP, UP))
    Studio.of(Project.open(project), scene).set_bookmark("here", Key.of(raised))
    return raised


def test_a_sky_leaves_the_depth_of_what_stands_before_it():
    sliding = Sliding(looks=False)
    with_sky, bare = (
        Drawer(replace(sliding.scene, sky=sky), 160 * 100)(sliding.view) for sky in (sliding.scene.sky, None)
    )
    solid = bare.alpha > 0.6
    assert solid.any()
    np.testing.assert_allclose(with_sky.depth[solid], bare.depth[solid], rtol=1e-3)


def test_support_and_warps_agree_with_the_true_scene():
    campus, views = Campus(), ground_path(Camera.from_fov(120, 76, 50), 36)[:3]

    def truth(view):
        rgb, depth = campus.render(view)
        return Picture(np.float32([*rgb.transpose(2, 0, 1) / 255, depth.clip(0, 1e4), np.ones_like(depth)]))

    witnesses = Witnesses(views, truth, 120 * 76)
    raised, behind = (
        replace(views[1], cam_from_world=look_at(at, 8 * UP, UP)) for at in (views[1].centre + 3 * UP, -views[1].centre)
    )
    hall = np.s_[30:50, 45:75]
    assert witnesses.support(views[1])[hall].mean() > witnesses.support(raised)[hall].mean() > 0.6
    assert witnesses.support(behind)[hall].max() < 0.01
    sighting = witnesses.sightings(raised, truth(raised))[0]
    photo, wanted = campus.render(views[sighting.witness])[0], campus.render(raised)[0].astype(float)
    seen = sighting.weight > 0.5
    assert np.abs(sampled(photo, sighting.places) - wanted)[seen].mean() < 0.4 * np.abs(photo - wanted)[seen].mean()


def test_photos_bring_a_blurred_render_its_detail_though_its_depth_is_wrong():
    campus, views = Campus(), ground_path(Camera.from_fov(192, 120, 50), 56)[:4]
    photos = [np.dstack([campus.render(view)[0], np.full((120, 192), 255, np.uint8)]) for view in views]
    target = replace(views[1], cam_from_world=look_at(views[1].centre + 2 * UP, 8 * UP, UP))

    class Blurred:
        def __call__(self, view):
            rgb, depth = campus.render(view)
            planes = cv2.GaussianBlur(rgb, (0, 0), 0.9).transpose(2, 0, 1) / 255
            return Picture(np.float32([*planes, 1.07 * depth.clip(0, 1e4), np.ones_like(depth)]))

        def inverse_depth(self, view):
            return 1 / self(view).depth

    render, wanted = opaque(Blurred()(target)), campus.render(target)[0] / 255
    witnesses = Witnesses(views, Blurred(), 192 * 120)
    warps = Warper(TrainingSet(views, photos), Blurred(), witnesses, 192 * 120).warp(target, render)
    assert np.square(render + warps.photos - wanted).mean() < 0.8 * np.square(render - wanted).mean()


def test_the_front_surface_is_found_before_what_shows_through_it():
    grid = np.mgrid[-1:1:30j, -1:1:30j, 1:2].reshape(3, -1).T
    veil, wall = (Splats.spheres(z * grid, np.full(900, 0.04 * z), grid * 0, 0.5).table for z in (2, 8))
    draw, view = Drawer(Splats(np.vstack([veil, wall])), 48 * 48), View(Camera.from_fov(48, 48, 50), np.eye(4))
    assert np.median(draw(view).depth) > 3
    assert np.median(1 / draw.inverse_depth(view)) == pytest.approx(2, rel=0.1)


def test_the_denoiser_learns_where_a_proposal_is_right_and_where_it_is_unsure():
    from scenewright.core.repair.denoiser import Denoiser

    random, top = np.random.default_rng(0), np.arange(16)[:, None] < 8

    def pair():
        evidence = np.zeros((CHANNELS, 16, 16), np.float32)
        evidence[:3], evidence[-1] = random.normal(size=(3, 16, 16)), 2 * top
        truth = (USUAL_MIX[0] + np.where(top, -0.6, 0.6)) * evidence[:3] + top * random.normal(size=(3, 16, 16))
        return Pair(evidence, np.float32(truth), np.ones((1, 16, 16), np.float32))

    denoiser, unseen = Denoiser(), pair()
    usual = denoiser.denoise(unseen.evidence)[0]
    denoiser.fit([pair() for _ in range(20)], Effort(0, 60), SILENT)
    change, error = Denoiser(denoiser.weights()).denoise(unseen.evidence)
    before, after = (np.square(GAIN * each - unseen.truth.transpose(1, 2, 0))[9:].mean() for each in (usual, change))
    assert after < 0.4 * before
    assert error[:7].mean() > 1.5 * error[9:].mean()


def test_rounds_step_out_to_the_targets_without_the_held_out_pixels(repairable, tmp_path):
    target, before = mark(repairable, 6), table_of(repairable)
    for name in load_scene(repairable).held_out:
        (tmp_path / "data/images" / name).write_bytes(b"never read")
    summary = repair(repairable, RepairOptions(steps=120, rounds=2, keep_worse=True))
    assert [(each.repairer, each.reach) for each in summary.rounds] == [("", 0), ("builtin", 0.5), ("builtin", 1)]
    assert summary.current == 3 and not np.array_equal(table_of(repairable), before)

    rounds, scene = Rounds(Project.open(repairable)), load_scene(repairable)
    last, halfway, _ = rounds.lineage(rounds.current)
    held_out = [view.centre for view in scene.views if view.name in scene.held_out]
    assert np.allclose([each.view.centre for each in last.generated], [target.centre, *held_out], atol=1e-4)
    assert np.linalg.norm(halfway.generated[0].view.centre - target.centre) == pytest.approx(3, abs=0.01)
    assert not {each.reference for each in last.generated} & scene.held_out
    assert 0 < read_image(rounds.pictures_of(last.generated[0])[1])[..., 3].max() < 255
    assert not any("generated" in view.name for view in scene.views)

    latest = table_of(repairable)
    assert use_round(repairable, 0).current == 0 and np.array_equal(table_of(repairable), before)
    Project.open(repairable).decisions.undo()
    assert np.array_equal(table_of(repairable), latest)
    with pytest.raises(InputError, match="no round 9"):
        use_round(repairable, 9)


def test_a_bad_repairer_is_rolled_back_and_a_harmless_one_is_kept(repairable):
    mark(repairable, 8)
    options = replace(QUICK, steps=200)
    kept = repair(repairable, options)
    assert [each.state for each in kept.rounds] == ["kept", "kept"]
    good = table_of(repairable)

    tinted = repair(repairable, QUICK, repairer=Doing(lambda request: Repair(request.render + 0.08))).rounds[-1]
    assert (tinted.state, tinted.rejected_views) == ("rolled back", tinted.generated_views)

    inverting = Doing(lambda request: Repair(1 - request.render, np.ones_like(request.support)))
    repair(repairable, replace(QUICK, review=True), repairer=inverting)
    project = Project.open(repairable)
    project.decisions.record(
        "", VERDICTS.changes({each.name: Verdict(True) for each in Rounds(project).waiting.generated})
    )
    last = repair(repairable, replace(QUICK, steps=200)).rounds[-1]
    assert (last.state, last.rejected_views) == ("rolled back", 0) and last.validation_db[1] < last.validation_db[0]
    assert np.array_equal(table_of(repairable), good)


def test_a_moving_scene_is_repaired_at_the_chosen_time(tmp_path):
    crew = [replace(operator, camera=Camera.from_fov(128, 96, 38), frames=4, restlessness=0) for operator in CREW]
    write_posed(tmp_path / "event", Event(5), crew)
    import_inputs(project := tmp_path / "project", [tmp_path / "event"])
    train(project, TrainingOptions(steps=20, dynamic=True, holdout=("cam3/*",), max_splats=3000))
    before = load_scene(project)
    time_s = float(before.motion.times_s[2])
    with pytest.raises(InputError, match="runs from"):
        repair(project, replace(QUICK, time_s=99))
    assert repair(project, RepairOptions(steps=40, rounds=1, time_s=time_s, keep_worse=True)).current == 1
    times_s = {view.name: view.time_s for view in before.views}
    for each in Rounds(Project.open(project)).current.generated:
        assert [each.time_s, times_s[each.reference]] == pytest.approx([time_s, time_s], abs=0.02)
    after = load_scene(project)
    assert np.array_equal(after.motion.positions, before.motion.positions)
    assert not np.array_equal(after.splats.table, before.splats.table)


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda request: 1 / 0, "failed .ZeroDivisionError"),
        (lambda request: Repair(request.render[8:]), "returned a picture of"),
        (lambda request: Repair(request.render * np.nan), "not numbers"),
        (lambda request: Repair(request.render, request.support * np.nan), "not numbers"),
    ],
)
def test_a_broken_repairer_is_named(work, cause):
    with pytest.raises(InputError, match=f"test: .*{cause}"):
        repaired(Doing(work), a_request())


def a_request():
    view, random = View(Camera.from_fov(32, 24, 50), np.eye(4)), np.random.default_rng(0)
    reference = np.full((50, 40, 3), 200, np.uint8)
    return Request(view, random.random((24, 32, 3), np.float32), reference, np.ones((24, 32)), None, None, None)


def test_failures_and_cancels_leave_the_last_good_scene(repairable, tmp_path):
    mark(repairable, 3)
    repair(repairable, replace(QUICK, keep_worse=True))
    good, events = table_of(repairable), []
    with pytest.raises(InputError, match="the repairer failed"):
        repair(repairable, QUICK, repairer=Doing(lambda request: 1 / 0))
    with pytest.raises(InputError, match="cannot load the repairer"):
        repair(repairable, replace(QUICK, repairer=str(tmp_path)))

    def in_mid_round():
        return any(isinstance(event, Progress) and event.task.startswith("Training") for event in events)

    with pytest.raises(Cancelled):
        repair(repairable, QUICK, reporter=Reporter(events.append, in_mid_round))
    assert np.array_equal(table_of(repairable), good)
    assert list_rounds(repairable).rounds[-1].state == "waiting for review"


def test_verdicts_and_the_brush_decide_what_is_trained_on(repairable):
    mark(repairable, 3)
    assert repair(repairable, replace(QUICK, review=True)).rounds[-1].state == "waiting for review"
    project = Project.open(repairable)
    rounds = Rounds(project)
    brushed, rejected, untouched = rounds.waiting.generated
    stroke = Stroke(True, 0.05, ((0.2, 0.3), (0.4, 0.3)))
    project.decisions.record(
        "", VERDICTS.changes({brushed.name: Verdict(True, (stroke,)), rejected.name: Verdict(False)})
    )
    views, pictures = accepted_views(rounds, [rounds.waiting])
    assert [view.name for view in views] == [brushed.name, untouched.name]
    rows, columns = np.array(np.nonzero(pictures[0][..., 3])) / brushed.camera.width
    assert np.allclose([columns.min(), columns.max(), rows.min(), rows.max()], [0.15, 0.45, 0.25, 0.35], atol=0.02)
    done = repair(repairable, replace(QUICK, review=True, keep_worse=True))
    assert [each.state for each in done.rounds][1:] == ["kept"]


def test_rounds_are_bounded_hidden_after_a_blur_and_gone_after_training(repairable, monkeypatch):
    mark(repairable, 3)
    monkeypatch.setattr(round_files, "MAX_ROUNDS", 2)
    summary = repair(repairable, replace(QUICK, rounds=3, keep_worse=True))
    project = Project.open(repairable)
    assert [each.number for each in summary.rounds] == [3, 4] and len(list(Rounds(project).folder.iterdir())) == 2
    project.decisions.record("", Privacy(project).drawing({project.photos[1].id: [(0.1, 0.1, 0.5, 0.5)]}))
    for refused in load_scene, repair:
        with pytest.raises(InputError, match="out of date"):
            refused(repairable)
    train(repairable, TrainingOptions(steps=5, max_splats=2000))
    assert not list_rounds(repairable).rounds and not list(repairable.rglob("generated*"))


def test_an_image_to_image_model_repairs_and_shows_its_licence(tmp_path):
    from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    from scenewright.core.repair.image_to_image import ImageToImage

    tiny = {"block_out_channels": (8,), "layers_per_block": 1, "norm_num_groups": 2}
    blocks = {"down_block_types": ("DownBlock2D",), "up_block_types": ("UpBlock2D",)}
    unet = UNet2DConditionModel(sample_size=64, cross_attention_dim=8, attention_head_dim=2, **tiny, **blocks)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    words = CLIPTextModel(CLIPTextConfig(vocab_size=4, bos_token_id=0, eos_token_id=1, **sizes))
    tokenizer = CLIPTokenizer(
        vocab={"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2}, merges=[], model_max_length=8
    )
    scheduler = DDIMScheduler(steps_offset=1, clip_sample=False)
    pipeline = StableDiffusionPipeline(
        AutoencoderKL(**tiny), words, tokenizer, unet, scheduler, None, None, None, False
    )
    pipeline.save_pretrained(tmp_path / "safe")
    (tmp_path / "safe/README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    events = []
    repairer = ImageToImage(str(tmp_path / "safe"), "a", 0.5, Reporter(events.append))
    first, again = (repaired(repairer, a_request()) for _ in range(2))
    assert first.shape == (24, 32, 4) and np.array_equal(first, again)
    assert any(isinstance(event, Notice) and "cc-by-nc-4.0" in event.text for event in events)

    pipeline.save_pretrained(tmp_path / "pickled", safe_serialization=False)
    with pytest.raises(InputError, match="cannot load the repairer"):
        ImageToImage(str(tmp_path / "pickled"), "a", 0.5, SILENT)


STAND_IN = """
import json, pathlib, types
from PIL import Image

class DifixPipeline:
    @classmethod
    def from_pretrained(cls, weights, **options):
        print("libraries chatter")
        cls.log = pathlib.Path(weights, "call.json")
        cls.log.touch()
        return cls()

    def set_progress_bar_config(self, disable): pass
    def to(self, device): pass

    def __call__(self, image, ref_image, **options):
        if self.log.read_text():
            raise SystemExit(1)
        self.log.write_text(json.dumps(options))
        return types.SimpleNamespace(images=[Image.blend(image, ref_image, 0.5)])
"""


def test_difix_is_called_in_its_own_process_and_only_with_leave(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/pipeline_difix.py").write_text(STAND_IN)
    options = RepairOptions(difix_python=sys.executable, difix_source=tmp_path, difix_weights=str(tmp_path))
    with ExitStack() as stack:
        with pytest.raises(InputError, match="--trust-remote-code"):
            Difix(options, SILENT, stack)
        assert not (tmp_path / "call.json").exists()
        events, request = [], a_request()
        difix = Difix(replace(options, trust_remote_code=True), Reporter(events.append), stack)
        assert "non-commercial" in events[0].text
        assert np.allclose(difix.repair(request).rgb, (request.render + 200 / 255) / 2, atol=0.01)
        published = {"prompt": "remove degradation", "num_inference_steps": 1, "timesteps": [199], "guidance_scale": 0}
        assert json.loads((tmp_path / "call.json").read_text()) == published
        with pytest.raises(InputError, match="ended without an answer"):
            difix.repair(request)
