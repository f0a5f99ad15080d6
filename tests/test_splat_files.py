import gzip
import io
import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import zstandard
from numpy.lib.recfunctions import repack_fields
from PIL import Image
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation

from scenewright.app.cli import main
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.codebooks import cluster
from scenewright.core.formats.splats.files import read_splats, write_splats
from scenewright.core.formats.splats.stray_axes import hangs_from_its_floor
from scenewright.core.formats.splats.suffixes import SPLAT_SUFFIXES
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splat_transform import transformed, uprighting
from scenewright.core.scene.splats import Splats, column_count
from scenewright.core.stages.convert import convert
from tests import reference
from tests.splat_peer import NO_PEER, PEER, differences, first_look, peer_convert, peer_read

needs_peer = pytest.mark.skipif(not PEER, reason=NO_PEER)

# Half a step of each format's quantisation, for the ranges of `sample`.
PRECISION = {
    ".ply": [0, 0, 1e-5, 0, 0, 0],
    ".compressed.ply": [0.002, 0.002, 0.3, 0.002, 0.006, 0.016],
    ".splat": [0, 1e-6, 1.0, 0.002, 0.007, 0],
    ".spz": [0.00013, 0.032, 0.3, 0.002, 0.014, 0.016],
    ".sog": [0.00006, 0.02, 1.1, 0.002, 0.02, 0.005],
}
SAME = [2e-6, 1e-5, 0.1, 1e-5, 1e-5, 1e-5]


def sample(count=700, degree=3):
    random = np.random.default_rng(degree)
    splats = Splats(random.uniform(-0.5, 0.5, (count, column_count(degree))).astype(np.float32))
    splats.positions[:] *= 4
    splats.log_scales[:] = 4 * splats.log_scales - 4
    splats.logit_opacities[:] *= 16
    splats.harmonics[:, 0] *= 3
    return splats


def written(path, splats=None, up=DEFAULT_UP):
    write_splats(path, SplatScene(sample() if splats is None else splats, up))
    return path


def assert_within(gaps, limits):
    assert {name: gap for (name, gap), limit in zip(gaps.items(), limits, strict=True) if gap > limit} == {}


@pytest.mark.parametrize("suffix", SPLAT_SUFFIXES)
@pytest.mark.parametrize(("count", "degree"), [(1, 0), (256, 1), (257, 2), (700, 3)])
def test_splats_survive_each_format_to_its_precision(tmp_path, suffix, count, degree):
    splats = sample(count, degree)
    back = read_splats(written(tmp_path / f"scène{suffix.upper()}", splats)).splats
    assert back.degree == (0 if suffix == ".splat" else degree)
    assert_within(differences(splats, back, reordered=True), PRECISION[suffix])


@needs_peer
@pytest.mark.parametrize("name", [*(f"ours{suffix}" for suffix in SPLAT_SUFFIXES), "folder/meta.json"])
def test_the_peer_reads_our_files_as_we_do(tmp_path, name):
    path = written(tmp_path / name)
    limits = [*SAME[:2], 1.0, *SAME[3:]] if name.endswith(".splat") else SAME  # it centres on 127.5, not 128
    assert_within(differences(read_splats(path).splats, peer_read(path, tmp_path), reordered=True), limits)


@needs_peer
def test_we_read_the_peers_sog_as_it_does(tmp_path):
    """Its recent releases write version 3."""
    theirs = peer_convert(written(tmp_path / "a.ply"), tmp_path / "a.sog", "--gpu", "cpu")
    assert_within(differences(read_splats(theirs).splats, peer_read(theirs, tmp_path), reordered=True), SAME)


@needs_peer
@pytest.mark.parametrize("version", ["3", "4"])
def test_we_read_the_peers_spz(tmp_path, version):
    theirs = peer_convert(written(tmp_path / "a.ply"), tmp_path / "a.spz", "--spz-version", version)
    assert_within(differences(read_splats(theirs).splats, peer_read(theirs, tmp_path)), SAME)


@pytest.mark.parametrize("seed", range(6))
def test_a_transform_changes_nothing_for_a_camera_that_moves_along(seed):
    splats, view = reference.random_scene(seed, count=40)
    turn = Rotation.random(rng=seed).as_matrix() if seed > 1 else np.diag([[1, -1, -1], [1, 1, -1]][seed])
    scale, shift = 1 + seed / 4, np.array([1.0, -2.0, 0.5])
    pose = np.eye(4)
    pose[:3, :3] = view.rotation @ turn.T
    pose[:3, 3] = scale * view.cam_from_world[:3, 3] - pose[:3, :3] @ shift
    before = reference.render(splats, view)[:3]
    after = reference.render(transformed(splats, scale * turn, shift), View(view.camera, pose))[:3]
    assert before.std() > 0.02
    assert np.abs(before - after).max() < 1e-4


@pytest.mark.parametrize("up", [(0, 0, 1), (0, 1, 0), (0, -1, 0), (0.6, 0.64, -0.48)])
def test_uprighting_is_a_rotation_that_levels(up):
    turn = uprighting(np.array(up, float))
    assert np.allclose(turn @ up, DEFAULT_UP) and np.allclose(turn @ turn.T, np.eye(3)) and np.linalg.det(turn) > 0


def test_convert_scales_then_turns_then_moves(tmp_path, capsys):
    source, out = written(tmp_path / "a.ply"), tmp_path / "b.ply"
    options = ["--scale", "2", "--rotate", "0,0,90", "--translate", "-1, 0, 3", "--degree", "1", "--json"]
    with pytest.raises(SystemExit) as stop:
        main(["convert", str(source), str(out), *options])
    assert not stop.value.code and json.loads(capsys.readouterr().out) == {"files": [str(out)]}
    (x, y, z), result = sample().positions.T, read_splats(out).splats
    assert np.allclose(result.positions, np.column_stack([-2 * y - 1, 2 * x, 2 * z + 3]), atol=1e-5)
    assert result.degree == 1


@pytest.mark.parametrize("keywords", [{"out": "a.ply"}, {"out": "a.obj"}, {"scale": 0}, {"translate": (np.nan, 0, 0)}])
def test_convert_refuses_bad_requests_and_leaves_the_source(tmp_path, keywords):
    before = written(tmp_path / "a.ply").read_bytes()
    with pytest.raises(InputError):
        convert(tmp_path / "a.ply", **keywords | {"out": tmp_path / keywords.get("out", "b.spz")})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("suffix", [".ply", ".compressed.ply", ".sog"])
def test_up_travels_with_the_file(tmp_path, suffix):
    convert(written(tmp_path / "a.ply", up=np.array([0, 0.6, 0.8])), tmp_path / f"b{suffix}")
    assert np.allclose(read_splats(tmp_path / f"b{suffix}").up, [0, 0.6, 0.8])


def save_vertices(path, vertices, **options):
    PlyData([PlyElement.describe(vertices, "vertex")], **options).write(path)
    return path


@pytest.mark.parametrize("options", [{"text": True}, {"byte_order": ">"}])
def test_ply_properties_come_in_any_order_and_type(tmp_path, options):
    vertices = PlyData.read(written(tmp_path / "a.ply", sample(20)))["vertex"].data
    names = np.random.default_rng(0).permutation(vertices.dtype.names).tolist()
    mixed = vertices[names].astype([(name, "f8" if name in "xyz" else "f4") for name in names])
    assert np.array_equal(
        read_splats(save_vertices(tmp_path / "b.ply", mixed, **options)).splats.table, sample(20).table
    )


def test_2dgs_opens_as_discs(tmp_path):
    vertices = PlyData.read(written(tmp_path / "a.ply"))["vertex"].data
    flat = repack_fields(vertices[[name for name in vertices.dtype.names if name != "scale_2"]])
    discs = read_splats(save_vertices(tmp_path / "b.ply", flat)).splats
    assert np.array_equal(np.delete(discs.table, 5, axis=1), np.delete(sample().table, 5, axis=1))
    assert (discs.log_scales[:, 2] < discs.log_scales[:, :2].min(axis=1) - 5).all()


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_a_point_cloud_on_a_map_opens_as_balls_that_nearly_touch(tmp_path, kind, white):
    grid = np.mgrid[:10, :10, :1].reshape(3, -1) * 0.05 + [[5e5], [5e6], [0]]
    fields = [*((name, "f8") for name in "xyz"), *((name, kind) for name in ("red", "green", "blue"))]
    cloud = np.rec.fromarrays([*grid, *np.outer([1, 0, 0.2], np.full(100, white))], dtype=fields)
    balls = read_splats(save_vertices(tmp_path / "a.ply", cloud)).splats
    assert np.allclose(balls.harmonics[:, 0] * 0.2820948 + 0.5, [1, 0, 0.2], atol=1e-4)
    assert 0.01 < np.exp(np.median(balls.log_scales)) < 0.03


def test_broken_splats_are_left_out_and_opaque_ones_kept(tmp_path):
    splats, events = sample(5), []
    splats.positions[0, 1], splats.logit_opacities[1], splats.log_scales[2, 0] = np.nan, np.inf, -np.inf
    back = read_splats(written(tmp_path / "a.ply", splats), Reporter(events.append)).splats
    assert np.array_equal(back.positions, splats.positions[1:]) and np.isfinite(back.table).all()
    assert "left out 1 " in events[0].text


def test_spz_stores_y_up_unless_an_extension_names_other_axes(tmp_path):
    plain = written(tmp_path / "a.spz").read_bytes()
    extension = struct.pack("<III", 0xADBE0003, 4, 6)  # right, down, forward
    (tmp_path / "b.spz").write_bytes(
        plain[:14] + b"\2" + plain[15:16] + struct.pack("<I12x", 44) + extension + plain[32:]
    )
    assert np.allclose(read_splats(tmp_path / "b.spz").splats.positions, sample().positions * [1, -1, -1], atol=2e-4)


def test_spz_trades_precision_for_reach(tmp_path):
    far = transformed(sample(), 10_000 * np.eye(3))
    assert np.abs(read_splats(written(tmp_path / "a.spz", far)).splats.positions - far.positions).max() < 0.01


def test_only_a_floor_overhead_counts_as_upside_down():
    random = np.random.default_rng(0)
    floor, trunk = random.uniform(-1, 1, (2, 2000, 3)) * np.array([[[2, 0.02, 2]], [[0.2, 1, 0.2]]]) - [
        [[0, 0, 0]],
        [[0, 1, 0]],
    ]
    crown = random.normal(0, 0.7, (2000, 3)) - [0, 3, 0]
    assert hangs_from_its_floor(-np.vstack([floor, trunk]))
    upright = [floor, trunk], [trunk, crown], [floor, trunk, floor - [0, 2, 0]]
    assert not any(hangs_from_its_floor(np.vstack(parts)) for parts in upright)


def test_the_palette_finds_clusters():
    random = np.random.default_rng(0)
    rows = random.normal(size=(30, 9))[random.integers(30, size=5000)] + random.normal(0, 0.01, (5000, 9))
    palette, labels = cluster(rows, 400)
    assert len(palette) <= 400 and (palette[labels] - rows).std() < 0.05


def changed_sog(path, meta=(), **files):
    with zipfile.ZipFile(written(path)) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents["meta.json"] = json.dumps(json.loads(contents["meta.json"]) | dict(meta))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, files.get(name.partition(".")[0], data))


def test_sog_version_3_is_read(tmp_path):
    """Its pictures may be PNG. Opacity above 1 counts as 1, and a fourth band of harmonics is dropped."""
    turns, labels = Rotation.random(4, rng=0), np.array([0, 1, 65_536, 65_537])
    turn_bytes = np.rint(turns.as_rotvec() / np.pi * 127 + 128)
    centroids = np.zeros((1025 * 64, 24, 3), np.uint8)
    centroids[labels] = np.random.default_rng(0).integers(0, 256, (4, 24, 3))
    rgb, opacities = np.arange(12).reshape(4, 3), np.array([51, 102, 204, 255])
    pictures = {
        "low": rgb[None],
        "high": np.full((1, 4, 3), 255),
        "quats": turn_bytes[None],
        "scales": rgb[None],
        "sh0": np.c_[rgb, opacities][None],
        "centroids": centroids.reshape(1025, -1, 3),
        "labels": np.c_[labels & 255, labels >> 8 & 255, labels >> 16][None],
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / name, "PNG", compress_level=1)
    codebook = np.linspace(-1, 1, 256)
    meta = {"version": 3, "count": 4, "means": {"mins": [0] * 3, "maxs": [1] * 3, "files": ["low", "high"]}}
    meta |= {name: {"codebook": codebook.tolist(), "files": [name]} for name in ("scales", "sh0")}
    meta["quats"] = {"files": ["quats"]}
    meta["shN"] = {"count": 65_538, "bands": 4, "codebook": codebook.tolist(), "files": ["centroids", "labels"]}
    (tmp_path / "meta.json").write_text(json.dumps(meta))
    splats = read_splats(tmp_path / "meta.json").splats
    assert np.degrees((Rotation.from_quat(splats.quaternions, scalar_first=True) * turns.inv()).magnitude()).max() < 1.3
    np.testing.assert_allclose(1 / (1 + np.exp(-splats.logit_opacities)), [1 / 16, 1 / 4, 1, 1], atol=1e-5)
    np.testing.assert_allclose(splats.positions, np.expm1((255 * 256 + rgb) / 65535), atol=1e-6)
    np.testing.assert_allclose(splats.log_scales, codebook[rgb], atol=1e-6)
    np.testing.assert_allclose(splats.harmonics[:, 1:], codebook[centroids[labels, :15]], atol=1e-6)
    (tmp_path / "meta.json").write_text(json.dumps(meta | {"version": 4}))
    with pytest.raises(InputError, match="SOG version 4"):
        read_splats(tmp_path / "meta.json")


def blank_webp():
    stream = io.BytesIO()
    Image.new("RGB", (3000, 3000)).save(stream, "WEBP", lossless=True, method=0)
    return stream.getvalue()


def spz_header(version, count, streams=0):
    return struct.pack("<4sIIBBBB", b"NGSP", version, count, 0, 12, 0, streams)


def zstd_bomb(count):
    stream = zstandard.compress(bytes(9 * count))
    entries = b"".join(struct.pack("<QQ", len(stream), count * width) for width in (9, 1, 3, 3, 4))
    return spz_header(4, count, 5) + struct.pack("<I12x", 32) + entries + 5 * stream


PLY = b"ply\nformat %s 1.0\nelement vertex 1\nproperty float x\n"
PLY += b"element face 900000000\nproperty list uchar int i\nend_header\n1\n"
LIES = {
    "text.ply": lambda path: path.write_bytes(PLY % b"ascii"),
    "binary.ply": lambda path: path.write_bytes(PLY % b"binary_little_endian"),
    "long.ply": lambda path: path.write_bytes(written(path).read_bytes().replace(b"vertex 700", b"vertex 701")),
    "short.spz": lambda path: path.write_bytes(gzip.compress(spz_header(3, 400_000) + bytes(100))),
    "gzip.spz": lambda path: path.write_bytes(gzip.compress(spz_header(3, 3_000_000) + bytes(60_000_000), 1)),
    "tail.spz": lambda path: path.write_bytes(gzip.compress(spz_header(3, 1) + bytes(60_000_000), 1)),
    "zstd.spz": lambda path: path.write_bytes(zstd_bomb(5_000_000)),
    "count.sog": lambda path: changed_sog(path, {"count": 90_000_000}),
    "few.sog": lambda path: changed_sog(path, {"count": 5000}),
    "zip.sog": lambda path: changed_sog(path, quats=bytes(60_000_000)),
    "webp.sog": lambda path: changed_sog(path, quats=blank_webp()),
    "odd.splat": lambda path: path.write_bytes(bytes(33)),
}


@pytest.mark.parametrize("name", LIES)
def test_lying_headers_and_bombs_are_refused_in_little_memory(tmp_path, name):
    LIES[name](tmp_path / name)
    tracemalloc.start()
    with pytest.raises(InputError, match=name):
        read_splats(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_a_sog_index_cannot_reach_outside_its_folder(tmp_path):
    index = written(tmp_path / "scene" / "meta.json")
    (index.parent / "quats.webp").rename(tmp_path / "quats.webp")
    index.write_text(index.read_text().replace("quats.webp", "../quats.webp"))
    with pytest.raises(InputError, match="not in its folder"):
        read_splats(index.parent)


def damaged(contents, random):
    data = bytearray(contents)
    at = int(random.integers(min(len(data), random.choice([32, 400, 2000, len(data)]))))
    match random.integers(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + random.integers(1, 12)]
        case 2:
            data[at : at + 1] = random.choice([b"-", b"9", b"9e99", b"\n", b" ", b"[", b"null", b"\xff"])
        case _:
            data[at : at + 2] = random.bytes(2)
    return bytes(data)


@pytest.mark.parametrize("name", [*(f"a{suffix}" for suffix in SPLAT_SUFFIXES), "meta.json", "gzip.spz"])
def test_damaged_files_open_or_are_refused_in_one_line(tmp_path, name):
    path, random, refused = written(tmp_path / name, sample(9, 1)), np.random.default_rng(0), 0
    whole = spz_header(2, 9) + random.bytes(9 * 19) if name == "gzip.spz" else path.read_bytes()
    for _ in range(300):
        path.write_bytes(gzip.compress(damaged(whole, random)) if name == "gzip.spz" else damaged(whole, random))
        try:
            assert np.isfinite(read_splats(path).splats.table).all()
        except InputError as error:
            assert str(path) in str(error) and "\n" not in str(error)
            refused += 1
    assert refused > 50


def test_real_files_of_one_scene_look_alike(shared):
    looks = {}
    for path in sorted((shared / "data" / "splats").iterdir()):
        look = first_look(read_splats(path))
        assert look.max() > 0.1, path.name
        assert np.mean((looks.setdefault(path.name.partition(".")[0], look) - look) ** 2) < 1e-3, path.name
