"""The GPS track in the subtitles that DJI drones record beside or inside a video."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError

TELEMETRY_SUFFIX = ".srt"
MAX_BYTES = 200_000_000
_MAX_GAP_S = 3.0
_MAX_CUE = 2000  # characters

_NUMBER = r"([-+]?\d{1,6}(?:\.\d{1,20})?)"
_CUE = re.compile(r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3}) *-->")
_GPS = re.compile(rf"\b(?:GPS|RTK) *\( *{_NUMBER} *, *{_NUMBER} *(?:, *{_NUMBER}(M)?)?", re.I)
_DATE = re.compile(r"(20\d\d)[-.](\d\d?)[-.](\d\d?) (\d\d?):(\d\d):(\d\d)(?:[,.](\d{3}))?")


def _fields(*names: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<![\w.]){name} *[:=(]? *{_NUMBER}", re.I) for name in names]


_LATITUDE, _LONGITUDE = _fields("latitude"), _fields("longt?itude")  # some firmware misspells it
_HEIGHT = _fields("abs_alt", "altitude", "rel_alt", "barometer", "Hb?")
_PITCH = _fields("gb_pitch", r"G\.PRY")


@dataclass(frozen=True, eq=False)
class Track:
    time_s: Array
    gps: Array
    """(N, 3): latitude, longitude, and metres above the sea or, in dialects that lack that, above take-off."""
    pitch_deg: Array
    """Of the gimbal; NaN if not recorded."""
    started: datetime | None = None

    def at(self, time_s: float) -> tuple[tuple[float, float, float] | None, float | None]:
        """Position and pitch, unless no fix is near in time."""
        after = int(np.searchsorted(self.time_s, time_s))
        around = slice(max(0, after - 1), after + 1)
        times = self.time_s[around]
        if np.abs(times - time_s).min() > _MAX_GAP_S:
            return None, None
        latitudes, longitudes, heights = self.gps[around].T
        columns = latitudes, np.unwrap(longitudes, period=360), heights, self.pitch_deg[around]
        latitude, longitude, height, pitch = (float(np.interp(time_s, times, column)) for column in columns)
        return (latitude, longitude - 360 * round(longitude / 360), height), None if np.isnan(pitch) else pitch


def read_track(path: Path) -> Track:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB for telemetry")
    # All that is read is ASCII, so this serves for UTF-8, UTF-16 and the Windows code pages alike.
    parts = _CUE.split(path.read_bytes().replace(b"\0", b"").replace(b"\xa0", b" ").decode("ascii", "ignore"))
    cues = (
        (int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}"), text)
        for hours, minutes, seconds, fraction, text in zip(*(parts[at::5] for at in range(1, 6)), strict=True)
    )
    if track := track_of(cues):
        return track
    raise InputError(f"{path}: holds no GPS positions")


def track_of(cues: Iterable[tuple[float, str]]) -> Track | None:
    """From subtitles' start times and texts."""
    rows, started = {}, None
    for time_s, whole in cues:
        text = whole[:_MAX_CUE]
        started = started or _start(time_s, text)
        if position := _position(text):
            rows[time_s] = (time_s, *position, _first(_PITCH, text))
    table = np.array(sorted(rows.values()))
    return Track(table[:, 0], table[:, 1:4], table[:, 4], started) if rows else None


def _first(patterns: list[re.Pattern[str]], text: str) -> float:
    return next((float(found[1]) for pattern in patterns if (found := pattern.search(text))), np.nan)


def _position(text: str) -> tuple[float, float, float] | None:
    latitude, longitude = _first(_LATITUDE, text), _first(_LONGITUDE, text)
    if np.isnan(latitude) and (found := _GPS.search(text)):
        # The third number counts satellites, except where it is in metres; and there latitude comes first.
        longitude, latitude = float(found[1]), float(found[2])
        if found[4] or abs(latitude) > 90:
            latitude, longitude = longitude, latitude
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)):  # zeros mean no fix
        return None
    return latitude, longitude, 0.0 if np.isnan(height := _first(_HEIGHT, text)) else height


def _start(time_s: float, text: str) -> datetime | None:
    if not (found := _DATE.search(text)):
        return None
    year, month, day, hour, minute, second, milliseconds = (int(part or 0) for part in found.groups())
    try:
        return datetime(year, month, day, hour, minute, second, 1000 * milliseconds) - timedelta(seconds=time_s)
    except ValueError:
        return None
