from dataclasses import replace

import numpy as np
import pytest

from scenewright.core.depth.estimation import MODEL_CONFIDENCE, dense_depth
from scenewright.core.depth.fitting import fit_prediction
from scenewright.core.depth.frames import Frame, values_at
from scenewright.core.errors import InputError
from scenewright.core.models.depth import load_depth_model
from scenewright.core.synthetic.flight import Flight
from scenewright.core.synthetic.terrain import POND_RADIUS_M
from tests.flights import distorted_prediction, tiny_depth_anything


@pytest.fixture(scope="module")
def scene():
    """Frames, their true depth, and each pixel's distance from the middle of the pond and of the pile."""
    flight, random, rows = Flight.plan(2, 5, width=240), np.random.default_rng(0), []
    for view in (replace(each, camera=replace(each.camera, distortion=())) for each in flight.views):
        image, depth = flight.terrain.render(view)
        pixels = random.uniform(0, 1, (200, 2)) * depth.shape[::-1]
        ground = view.unproject(np.mgrid[:180, :240][::-1].reshape(2, -1).T + 0.5, depth.ravel())[:, :2]
        away = (
            np.hypot(*(ground - place).T).reshape(depth.shape) for place in (flight.terrain.pond, flight.terrain.pile)
        )
        rows.append((Frame(view, image, view.unproject(pixels, values_at(depth, pixels))), depth, *away))
    frames, *maps = zip(*rows, strict=True)
    return frames, *map(np.array, maps)


def stacked(maps):
    return np.array([each.depth for each in maps]), np.array([each.confidence for each in maps])


def test_stereo_measures_the_ground_and_leaves_moving_water(scene):
    frames, true, from_pond, _ = scene
    depth, confidence = stacked(dense_depth(frames))
    errors = np.abs(depth - true)[depth > 0]
    assert (depth > 0)[from_pond > POND_RADIUS_M].mean() > 0.85
    assert np.median(errors) < 0.04 and np.quantile(errors, 0.99) < 0.5  # a pixel is 0.22 m across
    assert (depth > 0)[from_pond < POND_RADIUS_M - 1.5].mean() < 0.02
    assert np.array_equal(depth > 0, confidence > 0) and confidence.max() <= 1


def test_masked_pixels_and_lone_frames_get_no_depth(scene):
    alpha = np.full((180, 240), 255, np.uint8)
    alpha[40:70, 30:60] = 0
    frames = [replace(frame, image=np.dstack([frame.image, alpha])) for frame in scene[0][:3]]
    depth = stacked(dense_depth(frames))[0]
    assert depth.any() and not depth[:, alpha == 0].any()
    for hopeless in frames[:1], frames[:1] * 2, [replace(frame, anchors=np.zeros((0, 3))) for frame in frames]:
        assert not stacked(dense_depth(hopeless))[0].any()


class Oracle:
    """Knows each frame's inverse depth, up to a scale and a shift of its own."""

    inverse = True

    def __init__(self, true, sign=1):
        self._answers = iter([sign * (number + 2) / depth + number for number, depth in enumerate(true)])

    def predict(self, image):
        return next(self._answers)


def test_a_model_fills_in_only_where_there_is_no_texture(scene):
    frames, true, from_pond, from_pile = scene
    painted = [
        replace(f, image=np.where(d[..., None] < 5.5, np.uint8(200), f.image))
        for f, d in zip(frames, from_pile, strict=True)
    ]
    blank = from_pile < 3.5
    assert (stacked(dense_depth(painted))[0] > 0)[blank].mean() < 0.3
    depth, confidence = stacked(dense_depth(painted, predictor=Oracle(true)))
    predicted = np.isclose(confidence, MODEL_CONFIDENCE)
    assert (depth > 0)[blank].mean() > 0.85 and np.abs(depth / true - 1)[predicted].max() < 0.002
    assert predicted[from_pond < POND_RADIUS_M - 1.5].mean() < 0.02


def test_a_model_alone_gives_depth_unless_it_is_inverted(scene):
    frames, true, *_ = scene
    depth = stacked(dense_depth(frames, stereo=False, predictor=Oracle(true)))[0]
    assert (depth > 0).mean() > 0.7 and np.abs(depth / true - 1)[depth > 0].max() < 0.002
    for each in dense_depth(frames, stereo=False, predictor=Oracle(true, sign=-1)):
        assert "inverted" in each.fit.problem and not each.depth.any()


@pytest.mark.parametrize("inverse", [False, True])
def test_scale_and_shift_are_recovered_despite_noise_and_bad_anchors(scene, inverse):
    for seed, true in enumerate(scene[1]):
        clean, noisy, pixels, anchors = distorted_prediction(true, inverse, seed)
        fit = fit_prediction(noisy, pixels, anchors, inverse)
        assert not fit.problem and np.abs(fit.depth(clean) / true - 1).max() < 0.01
        assert "not positive" in fit_prediction(-noisy, pixels, anchors, inverse).problem


def test_a_fit_says_why_it_is_dropped(scene):
    clean, _, pixels, anchors = distorted_prediction(scene[1][0], False, 0)
    drowned = clean + np.random.default_rng(0).normal(0, 3 * clean.std(), clean.shape)
    assert "only 19 anchors" in fit_prediction(clean, pixels[-19:], anchors[-19:], False).problem
    assert "only 4 anchors" in fit_prediction(clean, pixels / 20, anchors, False).problem  # all in one corner
    assert "rank correlation" in fit_prediction(drowned, pixels, anchors, False).problem
    assert "flat" in fit_prediction(0 * clean, pixels, anchors, False).problem


def tiny_marigold(folder):
    import diffusers
    import transformers

    blocks = {"block_out_channels": (8, 8), "norm_num_groups": 4, "layers_per_block": 1}
    words = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    diffusers.MarigoldDepthPipeline(
        diffusers.UNet2DConditionModel(
            in_channels=8,
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
            cross_attention_dim=8,
            attention_head_dim=2,
            **blocks,
        ),
        diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **blocks
        ),
        diffusers.DDIMScheduler(prediction_type="v_prediction", timestep_spacing="trailing"),
        transformers.CLIPTextModel(transformers.CLIPTextConfig(vocab_size=2, bos_token_id=0, eos_token_id=1, **words)),
        transformers.CLIPTokenizer({"<|startoftext|>": 0, "<|endoftext|>": 1}, [], model_max_length=8),
        prediction_type="depth",
        default_denoising_steps=1,
        default_processing_resolution=32,
    ).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(("make", "inverse"), [(tiny_depth_anything, True), (tiny_marigold, False)])
def test_pretrained_models_load_and_predict(scene, tmp_path, make, inverse):
    model, (first, second) = load_depth_model(str(make(tmp_path))), (frame.image for frame in scene[0][:2])
    prediction = model.predict(first)
    assert model.inverse is inverse and prediction.shape == first.shape[:2] and np.isfinite(prediction).all()
    assert np.array_equal(prediction, model.predict(first)) and not np.array_equal(prediction, model.predict(second))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path}: cannot load the depth model"):
        load_depth_model(str(tmp_path))
