"""`train` then `repair`, against `train` for as long as both, scored on photos from off the path.

`rows` chooses what to measure: "baseline" is the long `train`, "builtin" is the repair, and "none" is the same loop
without the built-in repairer, whose time goes to training. Given a `keep` folder, what is there is not measured again.
Fox's `on_path` holds out six more photos, so that one set of runs gives both scores.
Pictures go to the temporary folder.
"""

import json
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
ROWS = "builtin", "none", "baseline"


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


def measured(project, data, groups, train_s, repair_s):
    """The row that the project is named for. The short training, "before", lies beside it."""
    shutil.rmtree(project, ignore_errors=True)
    if project.name in ("before", "baseline"):
        holding = [word for glob in groups.values() for word in ("--holdout", glob)]
        scenewright("import", project, data)
        done = scenewright("train", project, *holding, "--seconds", train_s + repair_s * (project.name == "baseline"))
    else:
        shutil.copytree(project.with_name("before"), project, ignore=shutil.ignore_patterns("renders"))
        done = scenewright("repair", project, "--seconds", repair_s, "--repairer", project.name)
    rounds = [(each["state"], each["validation_db"]) for each in done.result.get("rounds", [])]
    figures = {"process_seconds": done.seconds, "peak_gb": done.peak_gb, "rounds": rounds}
    return figures | scores(project, data / "images", groups)


def compare(name, data, groups, train_s=60, repair_s=180, rows=ROWS, keep=None):
    with scratch() as passing:
        folder = Path(keep or passing) / f"{name}-{train_s}-{repair_s}"
        folder.mkdir(parents=True, exist_ok=True)
        for title in "before", *rows:
            if not (record := folder / f"{title}.json").exists():
                record.write_text(json.dumps(measured(folder / title, data, groups, train_s, repair_s)))
        figures = {record.stem: json.loads(record.read_text()) for record in sorted(folder.glob("*.json"))}
        for file in (renders := folder / "before/renders/off_path").rglob("*.png"):
            inner = file.relative_to(renders)
            pictures = [folder / title / "renders/off_path" / inner for title in figures]
            sheet = np.hstack([*map(read_image, [*pictures, data / "images" / inner.with_suffix("")])])
            write_image(PICTURES / name / f"{'-'.join(figures)}-photo-{file.name}", sheet)
    gains = {
        f"{group}_over_{other}": round(figures["builtin"][f"{group}_psnr"] - figures[other][f"{group}_psnr"], 2)
        for group in (*groups, "training")
        for other in figures
        if other != "builtin" and "builtin" in figures
    }
    return figures | {"gain_db": gains}


def campus(size=(640, 400), ground=56, keep=None, **options):
    with scratch() as passing:
        data = Path(keep or passing) / f"campus-{size[0]}-{ground}"
        if not data.exists():
            write_off_path_campus(data, size=size, ground=ground)
        return compare(data.name, data, {"off_path": "off/*", "on_path": "ground/00?5*"}, keep=keep, **options)


def fox(on_path=False, **options):
    groups = {"off_path": "00[7-9]*"} | ({"on_path": "0[01][0-4][37]*"} if on_path else {})
    return compare("fox-on-path" if on_path else "fox", DATA / "fox", groups, **options)


def run():
    return {"campus": campus(), "fox": fox(), "fox_on_path": fox(on_path=True, rows=("builtin", "baseline"))}
