"""Importing a long 1080p video, against only decoding it. Each runs in a process of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from tests.filming import film, texture

_CLIP_S = 10
_BIT_RATE = 16_000_000  # a phone's, at 1080p and 30 frames a second
_TIMED = """
import json, sys, time
from pathlib import Path
began = time.perf_counter()
{}
peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(json.dumps([time.perf_counter() - began, time.process_time(), int(peak_kb) / 1e3, frames]))
"""
_DECODE = """
import av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    frames = sum(1 for _ in container.decode(video=0))
"""
_IMPORT = """
from scenewright.core.stages.importing import import_inputs
frames = import_inputs(sys.argv[1] + ".project", [sys.argv[1]]).photos
"""


def _walk():
    """A swaying circle over a wall, a fifth of the view a second, with sensor noise. It ends where it began."""
    wall, rng = (
        cv2.resize(texture(1700, 1250), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
        np.random.default_rng(0),
    )
    noise = rng.integers(0, 5, (1180, 2020, 3), np.uint8)
    for angle in np.linspace(0, 2 * np.pi, 30 * _CLIP_S, endpoint=False):
        move = cv2.getRotationMatrix2D((960, 540), 1.5 * np.sin(9 * angle), 1)
        move[:, 2] += 700 + 610 * np.array([np.cos(angle), np.sin(angle)])
        x, y = rng.integers(0, 100, 2)
        view = cv2.warpAffine(wall, move, (1920, 1080), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        yield cv2.add(view, noise[y : y + 1080, x : x + 1920])


def _looped(clip, path, minutes):
    with av.open(str(clip)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        stamps = [(packet.pts, packet.dts) for packet in packets]
        for turn in range(round(60 * minutes / _CLIP_S)):
            for packet, (pts, dts) in zip(packets, stamps, strict=True):
                copy, shift = av.Packet(bytes(packet)), round(turn * _CLIP_S / packet.time_base)
                copy.pts, copy.dts, copy.time_base = pts + shift, dts + shift, packet.time_base
                copy.stream, copy.is_keyframe, copy.duration = stream, packet.is_keyframe, packet.duration
                target.mux(copy)
    return path


def _timed(code, video):
    output = subprocess.run([sys.executable, "-c", _TIMED.format(code), video], check=True, capture_output=True)
    return dict(zip(("wall_s", "cpu_s", "peak_mb", "frames"), json.loads(output.stdout), strict=True))


def run(minutes: float = 10) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rate = {"crf": "-1", "b": str(_BIT_RATE), "g": "30", "preset": "superfast"}
        clip = film(folder / "clip.mp4", _walk(), **rate)
        video = _looped(clip, folder / "long.mp4", minutes)
        decoding, picking, short = _timed(_DECODE, video), _timed(_IMPORT, video), _timed(_IMPORT, clip)
        return {
            "minutes": minutes,
            "megabits_per_s": round(8e-6 * video.stat().st_size / (60 * minutes), 1),
            "decoding": decoding,
            "picking": picking,
            "wall_ratio": round(picking["wall_s"] / decoding["wall_s"], 2),
            "cpu_ratio": round(picking["cpu_s"] / decoding["cpu_s"], 2),
            "peak_mb_for_ten_seconds": short["peak_mb"],
        }
