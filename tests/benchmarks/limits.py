"""Input just past each stated limit, and at some of them, in a process with capped memory and processor time."""

import json
import resource
import sqlite3
import struct
import time
import zipfile
import zlib
from contextlib import closing

import numpy as np
import psutil

from scenewright.core import api
from scenewright.core.formats.control_tables import read_control
from scenewright.core.formats.images import read_image
from scenewright.core.formats.path_files import read_path
from scenewright.core.formats.rig_files import read_rigs
from scenewright.core.formats.sweeps import read_sweep
from scenewright.core.formats.telemetry import read_track
from scenewright.core.scene.drive import LidarStream
from tests.benchmarks.harness import scratch
from tests.benchmarks.kills import context
from tests.curated import listed_project

REFUSAL_CAPS, WORK_CAPS = (1e9, 10), (4e9, 120)
"""Bytes beyond what the libraries take, and seconds."""


def _file(path, head=b"", size=None):
    """The rest of its `size` is a hole, which takes no room."""
    with path.open("wb") as stream:
        stream.write(head if isinstance(head, bytes) else head.encode())
        stream.truncate(size)
    return path


def _import(path):
    return api.import_inputs(path.parent / "project", [path])


def _photos(folder):
    (folder / "photos").mkdir()
    for number in range(200_001):
        (folder / "photos" / f"{number}.jpg").touch()
    return folder / "photos"


def _png(folder, width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    packer = zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(1 + width)) for _ in range(min(height, 12_500))) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8))
    return _file(folder / "a.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b""))


def _model(folder, images=0, points=0, size=None):
    (model := folder / "model").mkdir()
    for name, count in ("cameras", 0), ("images", images), ("points3D", points):
        _file(model / f"{name}.bin", struct.pack("<Q", count), size)
    return model


def _database(folder):
    with closing(sqlite3.connect(folder / "a.db")) as database, database:
        database.execute("CREATE TABLE images (image_id)")
        database.executemany("INSERT INTO images VALUES (?)", zip(range(200_001)))
    return folder / "a.db"


def _ply(folder):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 100000001\nproperty uchar x\nend_header\n"
    return _file(folder / "a.ply", header, 100_001_000)


def _sog(folder):
    with zipfile.ZipFile(folder / "a.sog", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("meta.json", bytes(20_000_000))
    return folder / "a.sog"


def _path(folder, keys, seconds=10):
    key = {"position": [0, 0, 0], "forward": [0, 0, 1], "up": [0, -1, 0]}
    return _file(folder / "a.json", json.dumps({"keys": [key | {"at_s": at} for at in np.linspace(0, seconds, keys)]}))


def _control(folder, rows):
    return _file(folder / "a.csv", "name,x,y,z\n" + "".join(f"p{row},1.5,2.5,3.5\n" for row in range(rows)))


def _scores(folder):
    names = [f"a/{number:04}.jpg" for number in range(1415)]
    rows = (f"{first},{second},0.5\n" for at, first in enumerate(names) for second in names[:at])
    return _file(folder / "a.csv", "image,other,score\n" + "".join(rows))


def _curation(path, photos=2):
    return api.Curation.open(listed_project(path.with_name("project"), a=photos).path)


def _frames(folder):
    return _file(folder / "transforms.json", json.dumps({"frames": [{}] * 200_001}))


PAST = {
    "photos in a folder": (_photos, _import),
    "pixels in a photo": (lambda folder: _png(folder, 100, 2_500_001), read_image),
    "images in a COLMAP model": (lambda folder: _model(folder, images=200_001), _import),
    "points in a COLMAP model": (lambda folder: _model(folder, points=100_000_001), _import),
    "bytes of a COLMAP file": (lambda folder: _model(folder, size=33 * 10**9), _import),
    "images in a COLMAP database": (_database, _import),
    "frames in a transforms.json": (_frames, _import),
    "bytes of a transforms.json": (lambda folder: _file(folder / "transforms.json", size=257 << 20), _import),
    "splats in a file": (_ply, api.load_scene),
    "bytes of a zip member": (_sog, api.load_scene),
    "rows of control points": (lambda folder: _control(folder, 20_001), read_control),
    "rows of a table": (
        lambda folder: _file(folder / "a.csv", "a\n" * 5_000_100),
        lambda path: api.apply_list(_curation(path), path),
    ),
    "bytes of a table": (lambda folder: _file(folder / "a.csv", size=201 * 10**6), read_control),
    "bytes of telemetry": (lambda folder: _file(folder / "a.srt", size=201 * 10**6), read_track),
    "bytes of a LiDAR sweep": (
        lambda folder: _file(folder / "a.bin", size=201 * 10**6),
        lambda path: read_sweep(path, LidarStream("lidar", np.eye(4), [])),
    ),
    "bytes of a calibration file": (lambda folder: _file(folder / "a.yaml", size=2_000_001), read_rigs),
    "bytes of a log to merge": (
        lambda folder: _file(folder / "a.jsonl", size=10**9 + 1),
        lambda path: api.merge_decisions(_curation(path), path),
    ),
    "bytes of a camera path": (lambda folder: _file(folder / "a.json", size=5_000_001), read_path),
    "keys of a camera path": (lambda folder: _path(folder, 5001), read_path),
    "seconds of a camera path": (lambda folder: _path(folder, 2, 3601), read_path),
    "side of a video": (lambda folder: 8193, lambda side: api.FilmOptions(side, 100)),
    "photos for all pairs": (
        lambda folder: listed_project(folder / "project", a=1501).path,
        lambda path: api.calibrate(path, api.CalibrationOptions(all_pairs=True)),
    ),
}
WITHIN = {
    "250 million pixels": (lambda folder: _png(folder, 20_000, 12_500), lambda path: read_image(path, 1, (2000, 1250))),
    "20,000 control points": (lambda folder: _control(folder, 20_000), read_control),
    "5,000 keys": (lambda folder: _path(folder, 5000), read_path),
    "a million scores": (_scores, lambda path: api.apply_list(_curation(path, 1415), path)),
}
"""How to make the input, and how to read it."""


def _read(name, given, answers):
    room, seconds = REFUSAL_CAPS if name in PAST else WORK_CAPS
    before = psutil.Process().memory_info()
    resource.setrlimit(resource.RLIMIT_DATA, (int(before.data + room),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    began, message = time.process_time(), ""
    try:
        (PAST | WITHIN)[name][1](given)
    except api.InputError as error:
        message = str(error).rpartition(": ")[2]
    megabytes = max(0, round((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before.rss) / 1e6))
    answers.send({"refusal": message, "seconds": round(time.process_time() - began, 2), "megabytes": megabytes})


def tried(name, folder):
    ours, theirs = context().Pipe()
    (process := context().Process(target=_read, args=(name, (PAST | WITHIN)[name][0](folder), theirs))).start()
    process.join()
    assert not process.exitcode, f"{name}: broke its caps or crashed, with {process.exitcode}"
    return ours.recv()


def run():
    figures = {}
    for name in PAST | WITHIN:
        with scratch() as folder:
            figures[name] = tried(name, folder)
        assert bool(figures[name]["refusal"]) == (name in PAST), (name, figures[name])
    return figures
