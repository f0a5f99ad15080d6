import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from scenewright.app.cli import main
from scenewright.core.errors import InputError
from scenewright.core.graph.features import extract_features
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import MASKED, SPARED, MaskKind, Origin
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.mask_import import import_masks
from scenewright.core.stages.masks import carry_masks, clear_masks, grow_mask, propose_masks, use_masks
from tests.clip import FRAMES, SIZE, clip_project, frame, loaded, mover, overlap, pattern
from tests.shoot import ARC, campus, shoot

MOVING, OPERATOR, SKY, GROUND = MaskKind


def mask_of(path, kind, index, size=SIZE):
    masks = Masks(project := Project.open(path))
    mask = masks.of(project.photos[index], kind)
    return masks.covered([mask.picture] if mask else [], size)


def paint(path, kind, index, levels):
    masks = Masks(project := Project.open(path))
    mask = masks.store(levels, Origin.PAINTED)
    project.decisions.record("Paint", masks.changes({(project.photos[index].id, kind): mask}))


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.mark.parametrize(
    ("file", "pixels", "invert"),
    [
        ("f2.png.png", np.uint8(255) * ~mover(2), False),
        ("F2.PNG", ~mover(2), False),
        ("f2.jpg", np.uint8(255) * ~mover(2), False),
        ("f2.png", np.uint8(1) * ~mover(2), False),
        ("f2.png", np.uint16(65535) * ~mover(2), False),
        ("f2.png", np.uint8(255) * mover(2), True),
        ("f2.png", np.dstack([pattern(0, *SIZE), np.uint8(255) * ~mover(2)]), False),
        ("f2.png", np.kron(np.uint8(255) * ~mover(2), np.ones((2, 2), np.uint8)), False),
    ],
)
def test_masks_import_as_other_tools_write_them(tmp_path, file, pixels, invert):
    project = clip_project(tmp_path)
    save(tmp_path / "masks" / file, pixels)
    assert import_masks(project, MOVING, tmp_path / "masks", invert=invert).changed == 1
    assert overlap(loaded(project, 2)[..., 3] == 0, mover(2)) > 0.95
    assert loaded(project, 3).shape[2] == 3


def test_an_imported_mask_turns_with_its_photo(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    (tmp_path / "photos").mkdir()
    Image.fromarray(pattern(0, *SIZE)).save(tmp_path / "photos/a.jpg", exif=exif)
    import_inputs(tmp_path / "project", [tmp_path / "photos"])
    for name, pixels in ("stored.png", ~mover(0)), ("upright.png", np.rot90(~mover(0), -1)):
        save(tmp_path / name, pixels)
        import_masks(tmp_path / "project", MOVING, tmp_path / name)
        assert np.array_equal(loaded(tmp_path / "project", 0)[..., 3] == 0, np.rot90(mover(0), -1))


def test_a_bad_folder_of_masks_changes_nothing(tmp_path):
    project = clip_project(tmp_path)
    save(tmp_path / "masks/other.png", ~mover(0))
    with pytest.raises(InputError, match="no mask named after"):
        import_masks(project, MOVING, tmp_path / "masks")
    save(tmp_path / "masks/f0.png", ~mover(0))
    save(tmp_path / "masks/f1.png", np.ones((50, 50), bool))
    with pytest.raises(InputError, match=r"f1\.png: 50x50"):
        import_masks(project, MOVING, tmp_path / "masks")
    assert not Project.open(project).decisions.history


def test_a_mask_makes_stale_only_what_honours_it(tmp_path):
    def state():
        opened = Project.open(project)
        others = [Masks(opened).for_features(photo) for photo in opened.photos[1:]]
        assert not any(others)
        return np.array([opened.calibration_inputs(), opened.training_inputs()])

    project = clip_project(tmp_path)
    first = state()
    for kind, stale in (GROUND, [False, False]), (SKY, [True, False]), (MOVING, [True, True]):
        paint(project, kind, 0, mover(0))
        assert (state() != first).tolist() == stale
        assert (loaded(project, 0).shape[2] == 4) == stale[1]
        Project.open(project).decisions.undo()
        assert (state() == first).all()
    paint(project, SKY, 0, mover(0))
    use_masks(project, SKY, features=False, training=True)
    assert (state() != first).tolist() == [False, True]
    clear_masks(project, SKY)
    assert (state() == first).all()


def test_no_features_are_found_under_a_mask(tmp_path):
    paint(project := clip_project(tmp_path), SKY, 0, mover(0))
    masks = Masks(opened := Project.open(project))
    counts = []
    for pictures in [], masks.for_features(opened.photos[0]):
        columns, rows = extract_features(masks.cut_out(frame(0), pictures), SIZE, 4000)[0].pixels.astype(int).T
        counts.append(mover(0)[rows, columns].sum())
    assert counts[0] > 20
    assert counts[1] == 0


def test_a_mask_follows_its_thing_and_stops_at_a_painted_one(tmp_path):
    project = clip_project(tmp_path, pan_px=3)
    paint(project, MOVING, 3, mover(3))
    paint(project, MOVING, 1, mover(0))
    carry_masks(project, MOVING, "f3.png")
    assert overlap(mover(3), mover(FRAMES - 1)) == 0
    assert min(overlap(mask_of(project, MOVING, index), mover(index)) for index in range(2, FRAMES)) > 0.8
    assert np.array_equal(mask_of(project, MOVING, 1), mover(0))
    assert not mask_of(project, MOVING, 0).any()


def test_strokes_grow_over_their_thing(tmp_path):
    project, levels = clip_project(tmp_path), np.zeros(SIZE[::-1], np.uint8)
    y, x = np.argwhere(mover(0)).mean(axis=0).astype(int).tolist()
    cv2.line(levels, (x - 12, y - 12), (x + 12, y + 12), MASKED, 5)
    cv2.line(levels, (150, 20), (300, 180), SPARED, 9)
    paint(project, MOVING, 0, levels)
    grow_mask(project, MOVING, "f0.png")
    assert overlap(mask_of(project, MOVING, 0), mover(0)) > 0.9


def test_movers_are_proposed_before_a_fixed_camera_and_painted_masks_stay(tmp_path):
    project = clip_project(tmp_path)
    paint(project, MOVING, 0, mover(5))
    propose_masks(project, MOVING)
    assert overlap(mask_of(project, MOVING, 7), mover(7)) > 0.7
    assert np.array_equal(mask_of(project, MOVING, 0), mover(5))
    assert propose_masks(project, OPERATOR).changed == 0


def test_movers_and_the_operator_are_proposed_before_a_moving_camera(tmp_path):
    start, frames, size = ARC[0], {}, (640, 400)
    bonnet = np.zeros((400, 640), bool)
    bonnet[350:, 200:440] = True
    for index in range(6):
        pose = start.cam_from_world.copy()
        pose[0, 3] += 0.5 * index
        pixels = campus().render(replace(start, cam_from_world=pose))[0].copy()
        pixels[100 + 9 * index :, 280:][:80, :80] = pattern(5, 80, 80)
        pixels[bonnet] = pattern(6, *size)[bonnet]
        frames[f"f{index}"] = pixels
    project = shoot(tmp_path, [], **frames)
    propose_masks(project, MOVING, ["f3.jpg"])
    propose_masks(project, OPERATOR)
    falling = np.zeros_like(bonnet)
    falling[127:207, 280:360] = True
    assert overlap(mask_of(project, MOVING, 3, size), falling) > 0.6
    assert overlap(mask_of(project, OPERATOR, 3, size), bonnet) > 0.6


def test_sky_is_proposed_where_no_ray_hits(tmp_path):
    project = shoot(tmp_path, ARC[:1])
    propose_masks(project, SKY)
    assert overlap(mask_of(project, SKY, 0, (640, 400)), ~np.isfinite(campus().render(ARC[0])[1])) > 0.9


def test_ground_is_proposed_from_the_sparse_points(tmp_path, small_campus):
    from scenewright.core.stages.loading import load_calibration

    import_inputs(project := tmp_path / "project", [small_campus])
    model = load_calibration(project).models[0]
    propose_masks(project, GROUND, [(view := model.views[5]).name])
    depth = campus().render(view)[1]
    rows, columns = np.nonzero(np.isfinite(depth))
    heights = view.unproject(np.column_stack([columns, rows]) + 0.5, depth[rows, columns]) @ (0, 0, 1)
    ground = np.zeros(depth.shape, bool)
    ground[rows, columns] = np.abs(heights) < 0.5
    assert overlap(mask_of(project, GROUND, 5, depth.shape[::-1]), ground) > 0.65


def test_text_prompts_run_through_a_tiny_clipseg(tmp_path):
    transformers = pytest.importorskip("transformers")
    tiny = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.CLIPSegConfig(
        text_config=tiny | {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 1},
        vision_config=tiny | {"image_size": 32, "patch_size": 8},
        projection_dim=8,
        reduce_dim=8,
        extract_layers=[0, 1],
        decoder_intermediate_size=8,
    )
    model, folder, project = transformers.CLIPSegForImageSegmentation(config), tmp_path / "clip", clip_project(tmp_path)
    transformers.CLIPTokenizer({"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2}, []).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "ViTImageProcessor", "size": 32})
    )
    for bias, share in (99.0, 1.0), (-99.0, 0.0):
        model.decoder.transposed_convolution.bias.data.fill_(bias)
        model.save_pretrained(folder)
        propose_masks(project, SKY, ["f0.png"], prompts=["a", "a a"], model=str(folder))
        assert mask_of(project, SKY, 0).mean() == share
    with pytest.raises(InputError, match="cannot load the segmenter"):
        propose_masks(project, SKY, model=str(tmp_path / "photos"))


def test_the_command_line(tmp_path, capsys):
    def code(*words):
        with pytest.raises(SystemExit) as stop:
            main(["mask", str(project), *words])
        return stop.value.code or 0

    project = clip_project(tmp_path)
    save(tmp_path / "rig.png", ~mover(0))
    assert code("import", "operator", str(tmp_path / "rig.png"), "f[01]*") == 0
    assert code("carry", "operator", "f0.png") == 0
    capsys.readouterr()
    assert code("--json") == 0
    assert json.loads(capsys.readouterr().out)["kinds"]["operator"]["photos"] == {"imported": 2, "carried": FRAMES - 2}
    assert code("carry", "sky", "f0.png") == code("clear") == code("clear", "sky", "--invert") == 2
