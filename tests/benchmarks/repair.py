"""`train` then `repair`, against `train` for as long as both, scored on photos from off the path.

`--repairer none` is the same loop without the diffusion model; the time that fitting it would take goes to training.
On-path photos are held out too, and the training photos are scored as well. Fox's off-path rows hold out only
`00[7-9]*`, so its held-out on-path score takes runs of its own. Pictures go to the temporary folder.
"""

import shutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from scenewright.core.evaluation.haarpsi import haarpsi_distance
from scenewright.core.formats.images import read_image, write_image
from tests.benchmarks.harness import DATA, scenewright, scratch, tool
from tests.off_path_campus import write_off_path_campus

PICTURES = Path(tempfile.gettempdir()) / "scenewright-repair"


def scores(project, photos, groups):
    """`groups` gives a glob by title; the photos that none matches are the training ones."""
    renders, figures = project / "renders", {}
    scenewright("render", project, "-o", renders / "training")
    for title, glob in groups.items():
        for file in list((renders / "training").rglob("*.png")):
            if fnmatch(name := file.relative_to(renders / "training").as_posix(), glob):
                (renders / title / name).parent.mkdir(parents=True, exist_ok=True)
                file.rename(renders / title / name)
    for title in *groups, "training":
        pairs = [
            (read_image(file), read_image(photos / file.relative_to(renders / title).with_suffix("")))
            for file in (renders / title).rglob("*.png")
        ]
        distances = [haarpsi_distance(render, photo, np.ones(photo.shape[:2], bool)) for render, photo in pairs]
        figures[f"{title}_psnr"] = tool("score_images", renders / title, photos)["psnr"]
        figures[f"{title}_haarpsi_distance"] = round(float(np.mean(distances)), 4)
    return figures


def compare(name, data, groups, train_s, repair_s, repairers=("builtin", "none")):
    holding = [word for glob in groups.values() for word in ("--holdout", glob)]
    with scratch() as folder:
        rows = {}
        for title, seconds in ("before", train_s), ("baseline", train_s + repair_s):
            scenewright("import", folder / title, data)
            rows[title] = {
                "process_seconds": scenewright("train", folder / title, *holding, "--seconds", seconds).seconds
            }
        for repairer in repairers:
            shutil.copytree(folder / "before", folder / repairer)
            done = scenewright("repair", folder / repairer, "--seconds", repair_s, "--repairer", repairer)
            rounds = [(each["state"], each["validation_db"]) for each in done.result["rounds"]]
            rows[repairer] = {"process_seconds": done.seconds, "peak_gb": done.peak_gb, "rounds": rounds}
        for title, row in rows.items():
            row |= scores(folder / title, data / "images", groups)
        first = next(iter(groups))
        for file in (folder / "baseline/renders" / first).rglob("*.png"):
            inner = file.relative_to(folder / "baseline/renders" / first)
            pictures = [file, folder / "builtin/renders" / first / inner, data / "images" / inner.with_suffix("")]
            write_image(
                PICTURES / name / f"baseline-repaired-photo-{file.name}", np.hstack([*map(read_image, pictures)])
            )
    rows["gain_db"] = {
        f"{group}_over_{other}": round(rows["builtin"][f"{group}_psnr"] - rows[other][f"{group}_psnr"], 2)
        for group in (*groups, "training")
        for other in rows.keys() - {"builtin"}
    }
    return rows


def campus(train_s=60, repair_s=180, size=(640, 400), ground=56):
    with scratch() as folder:
        data = write_off_path_campus(folder, size=size, ground=ground)
        return compare("campus", data, {"off_path": "off/*", "on_path": "ground/00?5*"}, train_s, repair_s)


def fox(train_s=60, repair_s=180):
    return compare("fox", DATA / "fox", {"off_path": "00[7-9]*"}, train_s, repair_s)


def fox_on_path(train_s=60, repair_s=180):
    groups = {"off_path": "00[7-9]*", "on_path": "0[01][0-4][37]*"}
    return compare("fox-on-path", DATA / "fox", groups, train_s, repair_s, ("builtin",))


def run():
    return {"campus": campus(), "fox": fox(), "fox_on_path": fox_on_path()}
