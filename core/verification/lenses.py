"""Intrinsics: their values, uncertainty and correlations, and whether the photos bear them out."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import face_one_way, unit
from scenewright.core.verification.bundle import Bundle, grouped
from scenewright.core.verification.parts import measured, only_part, series, skipped
from scenewright.core.verification.readjustment import Lens
from scenewright.core.verification.report import Item, Part, Plot, Series, Table, counted, quantity

_TABLE_ROWS, _CURVES, _MATRICES = 40, 6, 4
_AT_EXIF = 0.005


def lenses(
    bundle: Bundle, adjusted: Mapping[int, Lens], exif_focals: Mapping[str, float], given: frozenset[str]
) -> Iterator[Part]:
    """`given` are the photos whose lens was not solved from these matches."""
    photos = grouped(bundle.camera_of, len(bundle.cameras))
    most_used = sorted(range(len(photos)), key=lambda camera: (-len(photos[camera]), photos[camera][0]))

    def item(camera: int, value: float, note: str) -> Item:
        first, others = bundle.names[photos[camera][0]], len(photos[camera]) - 1
        return Item(f"{first} and {counted(others, 'other')}" if others else first, value, note, (first,))

    errors, sigmas, parallel = [], [], face_one_way(bundle.rotations[:, 2])
    for camera, lens in adjusted.items():
        stored, found = bundle.cameras[camera].params[0], lens.camera.params[0]
        note = f"{stored:,.1f} px in the model, {found:,.1f} ± {lens.drawn_sigma:,.1f} px when free"
        note += f" ({stored / found - 1:+z.1%})"
        prior = exif_focals.get(first := bundle.names[photos[camera][0]], 0.0)
        if not (parallel and (first in given or abs(stored - prior) < _AT_EXIF * prior)):
            errors.append(item(camera, 100 * max(0, abs(stored - found) - 3 * lens.drawn_sigma) / abs(found), note))
        sigma = np.sqrt(abs(lens.covariance[0, 0]))
        sigmas.append(item(camera, 100 * sigma / stored, f"{stored:,.1f} ± {sigma:,.1f} px"))
    partly = only_part(len(adjusted), len(photos), "lenses")
    unadjusted = "No three photos share enough points to adjust."
    untestable = "The cameras all face one way, so the photos cannot test the focal length that they came with."
    yield _worst("focal", errors, "The focal length of {0} is {1}.", untestable if adjusted else unadjusted, partly)
    yield _worst("focal-sigma", sigmas, "The least certain is that of {0}: {1}.", unadjusted)
    nominal = [
        item(camera, 100 * abs(focal / exif - 1), f"{focal:,.0f} px, where EXIF gives {exif:,.0f} px")
        for camera, members in enumerate(photos)
        if (exif := exif_focals.get(bundle.names[members[0]])) and (focal := bundle.focals[members[0]])
    ]
    yield _worst("exif-focal", nominal, "The focal length of {0} is {1}.", "No focal length from EXIF is at hand.")

    curves = [curve for camera in most_used[:_CURVES] if (curve := _distortion(bundle.cameras[camera]))]
    if curves:
        caption = "How far the lens moves a point outwards, from the centre to a corner, for the most used lenses."
        yield Plot("lenses", "Radial distortion", caption, "distance from the principal point, px", "px", curves)
    rows = [_row(bundle.cameras[each], adjusted.get(each), item(each, 0, "").label) for each in most_used[:_TABLE_ROWS]]
    caption = (
        "± is one standard deviation, from the residuals. It leaves out systematic error, and so is a lower bound."
    )
    caption += f" The {len(rows)} most used of {len(photos):,} lenses." if len(rows) < len(photos) else ""
    yield Table("lenses", "Intrinsics", ["Lens", "Photos", "Model", "Size", "Parameters"], rows, caption)
    shared = [camera for camera in most_used[:_MATRICES] if len(photos[camera]) > 1] or most_used[:1]
    yield from (_correlations(bundle.cameras[each], adjusted[each]) for each in shared if each in adjusted)


def _worst(key: str, items: list[Item], finding: str, if_none: str, remark: str = "") -> Part:
    if not items:
        return skipped(key, if_none)
    items = sorted(items, key=lambda item: -(item.value or 0))
    return measured(key, items[0].value or 0, finding.format(items[0].label, items[0].note) + remark, items)


def _distortion(camera: Any) -> Series | None:
    """Against the same lens with its coefficients at zero."""
    if camera.is_spherical() or camera.is_undistorted():
        return None
    centre = np.array([camera.principal_point_x, camera.principal_point_y])
    pixels = centre + np.linspace(0, 1, 33)[:, None] * ((camera.width, camera.height) - centre)
    params = camera.params.copy()
    params[camera.extra_params_idxs()] = 0
    ideal = type(camera)(model=camera.model, width=camera.width, height=camera.height, params=params)
    shifts: Array = (pixels - ideal.img_from_cam(camera.cam_ray_from_img(pixels))) @ unit(pixels[-1] - centre)
    known = np.isfinite(shifts)
    return series("line", np.hypot(*(pixels - centre).T)[known], shifts[known], f"lens {camera.camera_id}")


def _row(camera: Any, lens: Lens | None, photos: str) -> list[str]:
    sigmas = dict(zip(lens.free, np.sqrt(np.abs(np.diag(lens.covariance))), strict=True)) if lens else {}
    values = [
        f"{name} {value:.6g}" + (f" ± {sigmas[index]:.2g}" if index in sigmas else "")
        for index, (name, value) in enumerate(zip(_names(camera), camera.params, strict=True))
    ]
    return [str(camera.camera_id), photos, camera.model.name, f"{camera.width}×{camera.height}", ",  ".join(values)]


def _correlations(camera: Any, lens: Lens) -> Table:
    names, sigmas = [_names(camera)[index] for index in lens.free], np.sqrt(np.abs(np.diag(lens.covariance)))
    matrix = lens.covariance / np.maximum(np.outer(sigmas, sigmas), 1e-300)
    rows = [[name, *(f"{each:+.2f}" for each in row)] for name, row in zip(names, matrix, strict=True)]
    strongest = quantity(np.abs(matrix - np.eye(len(names))).max())
    caption = f"The strongest is {strongest}. Near 1, the photos cannot tell two parameters apart."
    return Table("lenses", f"Correlations of lens {camera.camera_id}", ["", *names], rows, caption)


def _names(camera: Any) -> list[str]:
    return [name.strip() for name in camera.params_info.split(",")]
