"""Videos and panoramas with known contents."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np


def texture(width, height, seed=0):
    """Detail at every scale, in colour."""
    rng, total = np.random.default_rng(seed), np.zeros((height, width, 3), np.float32)
    for cell in 2, 5, 12, 30, 80:
        coarse = rng.normal(size=(height // cell + 2, width // cell + 2, 3)).astype(np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return (128 + 22 * total).clip(0, 255).astype(np.uint8)


def pan(offsets, size=(320, 180)):
    """Views of one wall from these many pixels along it."""
    wall = texture(size[0] + int(max(offsets)) + 1, size[1])
    return [np.ascontiguousarray(wall[:, int(at) : int(at) + size[0]]) for at in offsets]


def film(
    path, pictures, times_s=None, codec="libx264", pixel_format="yuv420p", rotation=0, tags=None, sound=False, **options
):
    """30 frames a second, unless their times are given. An MP4's index comes first, as on a cut-off download."""
    layout = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=layout) as container:
        container.metadata.update(tags or {})
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 30, {"crf": "16", "preset": "ultrafast"} | quiet | options)
        stream.pix_fmt, stream.codec_context.time_base = pixel_format, Fraction(1, 3000)
        audio = container.add_stream("aac", 32000, layout="mono") if sound else None
        if rotation:
            stream.set_display_rotation(rotation)
        for number, picture in enumerate(pictures):
            frame = picture if isinstance(picture, av.VideoFrame) else av.VideoFrame.from_ndarray(picture)
            if not number:
                stream.width, stream.height = frame.width, frame.height
            frame.pts, frame.time_base = round(3000 * (times_s[number] if times_s else number / 30)), Fraction(1, 3000)
            container.mux(stream.encode(frame))
            if audio:
                noise = np.random.default_rng(number).uniform(-1, 1, (1, 1024)).astype(np.float32)
                samples = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
                samples.sample_rate, samples.pts = 32000, 1024 * number
                container.mux(audio.encode(samples))
        container.mux(stream.encode())
    return path


def mark_spherical(path):
    """Add Google's first spherical-video box to the track of a .mov whose index comes last."""
    xml = (
        b"<rdf:SphericalVideo><GSpherical:Spherical>true</GSpherical:Spherical>"
        b"<GSpherical:Stitched>true</GSpherical:Stitched><GSpherical:StitchingSoftware>test</GSpherical:StitchingSoftware>"
        b"<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType></rdf:SphericalVideo>"
    )
    box = struct.pack(">I4s", 24 + len(xml), b"uuid") + bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + xml
    data = bytearray(path.read_bytes())
    for name in b"moov", b"trak":
        start = data.rindex(name) - 4
        (size,) = struct.unpack_from(">I", data, start)
        struct.pack_into(">I", data, start, size + len(box))
    path.write_bytes(data[: start + size] + box + data[start + size :])


def colour_of(directions):
    """A sphere painted so that a direction (x right, y down, z forward) can be read back from its colour."""
    return 127.5 + 120 * directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def painted_sphere(width=720, turn=0.0):
    longitude = (np.arange(width) + 0.5) / width * 2 * np.pi - np.pi + turn
    down = ((np.arange(width // 2) + 0.5) / (width // 2) * np.pi - np.pi / 2)[:, None]
    parts = np.cos(down) * np.sin(longitude), np.sin(down) + 0 * longitude, np.cos(down) * np.cos(longitude)
    return colour_of(np.stack(parts, axis=-1)).round().astype(np.uint8)
