"""DJI subtitles in their dialects."""

from contextlib import suppress

import numpy as np
import pytest

from scenewright.core.errors import InputError
from scenewright.core.formats.telemetry import read_track, track_of

DIALECTS = [
    "[iso : 100] [latitude: -20.25] [longitude: 49.5] [altitude: 80.500000] </font>",
    "[latitude : -20.25] [longtitude : 49.5] [rel_alt: 1.300 abs_alt: 80.5]",
    "F/2.8, SS 30.15, ISO 260, EV -1.7, GPS (49.5, -20.25, 17), D 221.21m, H 80.50m, H.S n/a, V.S n/a",
    "HOME(49.0,-20.0) 2017.08.05 14:11:51\nGPS(49.5,-20.25,16) BAROMETER:80.5\nISO:100 Shutter:60",
    "F/5.6, RTK (49.5, -20.25, 15), HOME (49.0, -20.0, -57.98m), H.S 2.00m/s, H 80.50m, G.PRY (-24.4°, 0.0°, 110.4°)",
    "GPS(-20.25,49.5,0.0M) BAROMETER:80.5M",
]


def subtitles(*texts):
    return "".join(
        f"{at + 1}\n00:00:{at:02},000 --> 00:00:{at + 1:02},000\n{text}\n\n" for at, text in enumerate(texts)
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", DIALECTS)
def test_each_dialect_gives_the_same_position(tmp_path, text, encoding):
    (tmp_path / "a.srt").write_text(subtitles("GPS (0.0, 0.0, 0), H 0m", text), encoding, newline="\r\n")
    track = read_track(tmp_path / "a.srt")
    assert track.time_s.tolist() == [1] and track.gps.tolist() == [[-20.25, 49.5, 80.5]]


def test_positions_are_interpolated_over_the_date_line_but_not_over_a_gap():
    track = track_of([(0, "GPS (179.9, 10, 9)"), (2, "GPS (-179.7, 12, 9)"), (60, "GPS (-179, 12, 9)")])
    assert track.at(1)[0] == pytest.approx((11, -179.9, 0)) and track.at(30) == (None, None)


def test_ordinary_subtitles_are_no_track(tmp_path):
    (tmp_path / "a.srt").write_text(subtitles("Hello", "Goodbye"))
    with pytest.raises(InputError, match=r"a\.srt: holds no GPS"):
        read_track(tmp_path / "a.srt")


def test_mangled_files_give_valid_positions_or_one_line(tmp_path):
    rng, whole, read = np.random.default_rng(0), np.frombuffer(subtitles(*DIALECTS).encode(), np.uint8), 0
    for _ in range(400):
        data = whole.copy()
        data[rng.integers(0, len(data), 25)] = rng.choice([*b"0123456789-.,:( \n\xff"], 25)
        (tmp_path / "a.srt").write_bytes(data[: rng.integers(len(data))].tobytes())
        with suppress(InputError):
            track = read_track(tmp_path / "a.srt")
            assert (np.abs(track.gps) <= (90, 180, 1e6)).all() and (np.diff(track.time_s) > 0).all()
            read += 1
    assert read > 100
