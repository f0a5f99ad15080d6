"""`import` plus `calibrate`, as whole processes, beside stock COLMAP in the same run."""

from tests.benchmarks.harness import DATA, scenewright, scratch, tool


def photos_to_poses(project, images, reference=None):
    seconds = scenewright("import", project, images).seconds
    solved = scenewright("calibrate", project)
    row = {"seconds": round(seconds + solved.seconds, 2), "peak_gb": solved.peak_gb}
    row["registered"] = f"{solved.result['models'][0]} of {solved.result['photos']}"
    if reference:
        scenewright("export", project, "--colmap", project / "model")
        row["auc3"] = tool("score_poses", project / "model", reference)["auc3"]
    return row


def run():
    rows = {}
    with scratch() as folder:
        photos_to_poses(folder / "warm-up", DATA / "lookalike-books/images")
        for name in "fountain", "castle", "drone-beach":
            images, reference = DATA / name / "images", list((DATA / name).glob("reference/"))
            stock = tool("colmap_baseline", images, folder / f"colmap-{name}", *reference)
            mappers = stock["incremental"], stock["global"]
            rows[name] = photos_to_poses(folder / name, images, *reference)
            rows[name]["colmap_seconds"] = min(mapper["seconds"] for mapper in mappers)
            if reference:
                rows[name]["colmap_auc3"] = max(mapper["auc3"] for mapper in mappers)
    ours, theirs = (sum(row[key] for row in rows.values()) for key in ("seconds", "colmap_seconds"))
    return rows | {"times_faster": round(theirs / ours, 1)}
