"""The campus as a posed data set, photographed on several occasions or from several heights."""

from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from scenewright.core.stages.importing import import_inputs
from scenewright.core.synthetic.seasons import OCCASIONS
from tests.true_model import TrueModel


def write_posed(folder, shots, points_each=150):
    """`shots` gives a view, its picture, its depth, and the time for its EXIF or None. Poses are true.

    The sparse points are at corners in the photos whose names do not have "test" in them.
    """
    model = TrueModel()
    for view, rgb, depth, time in shots:
        exif = Image.Exif()
        if time:
            exif[IFD.Exif] = {Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}"}
        (folder / "images" / view.name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rgb).save(folder / "images" / view.name, quality=95, exif=exif)
        model.add_view(view)
        if "test" not in view.name:
            grey, solid = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (depth < 250).astype(np.uint8)
            corners = cv2.goodFeaturesToTrack(grey, points_each, 0.005, view.camera.width / 100, mask=solid)
            model.add_points(view, rgb, depth, *corners[:, 0].astype(int).T)
    return model.write(folder)


def imported(folder, shots):
    import_inputs(folder / "project", [write_posed(folder / "data", shots)])
    return folder / "project"


def marked_for_test(views, every):
    return [
        replace(view, name=view.name.replace(".jpg", "_test.jpg")) if number % every == every // 2 else view
        for number, view in enumerate(views)
    ]


def seasonal_shots(views, campus, occasions=OCCASIONS):
    """The views take turns among the occasions, and those of one occasion are a few seconds apart."""
    for turn, occasion in enumerate(occasions):
        then = campus.on(occasion)
        for number, view in enumerate(views[turn :: len(occasions)]):
            yield view, *then.render(view), occasion.time + timedelta(seconds=20 * number)
