"""Makes a round's generated views, and reads back those that may be trained on."""

from dataclasses import replace

from scenewright.core.arrays import Array
from scenewright.core.formats.images import read_image, write_image
from scenewright.core.progress import Reporter
from scenewright.core.project.rounds import GENERATED, Generated, Round, Rounds
from scenewright.core.repair.brushing import trusted
from scenewright.core.repair.drawing import Drawer, as_bytes, opaque, resized, shrunk, sized
from scenewright.core.repair.repairer import GENERATED_WEIGHT, Repairer, Request, contradiction, outliers, repaired
from scenewright.core.repair.witnesses import WITNESS_PIXELS, Witnesses, support_of
from scenewright.core.scene.camera import View
from scenewright.core.training.training_set import TrainingSet

MAX_PIXELS = 1024 * 576
_MULTIPLE = 8  # of the sides, as latent diffusion models need
_MAX_TRAINED_ON = 96


def generate(
    rounds: Rounds,
    made: Round,
    views: list[View],
    repairer: Repairer,
    draw: Drawer,
    real: TrainingSet,
    reporter: Reporter,
) -> Round:
    """Write each view's render and repair to the round's folder."""
    witnesses, records, contradictions = Witnesses(real.views, draw, WITNESS_PIXELS), [], []
    for index, view in enumerate(reporter.track(f"Repairing views for round {made.number}", views, len(views))):
        camera = sized(view, draw.pixels).camera
        sides = (max(1, round(side / _MULTIPLE)) * _MULTIPLE for side in (camera.width, camera.height))
        view = replace(view, camera=camera.resized(*sides), name=f"{GENERATED}/{made.id}/{index + 1:02}")
        render, small = opaque(draw(view)), shrunk(view, WITNESS_PIXELS)
        sightings = witnesses.sightings(small, draw(small))
        support, nearest = resized(support_of(sightings), view).clip(0, 1), sightings[0].witness
        request = Request(view, render, real.photos[nearest][..., :3], support, draw.scene, draw, witnesses)
        rgba = repaired(repairer, request)
        contradictions.append(contradiction(request, rgba))
        pose = view.cam_from_world.tolist(), view.time_s, view.look
        records.append(Generated(view.name, view.camera, *pose, real.views[nearest].name, float(support.mean()), False))
        render_path, repair_path = rounds.pictures_of(records[-1])
        write_image(render_path, as_bytes(request.render))
        write_image(repair_path, rgba)
    flagged = (replace(record, outlier=flag) for record, flag in zip(records, outliers(contradictions), strict=True))
    return replace(made, generated=tuple(flagged))


def accepted_views(rounds: Rounds, sources: list[Round]) -> tuple[list[View], list[Array]]:
    """With their pictures, whose alpha is the weight. A person's brush outranks the repairer's confidence."""
    views, pictures = [], []
    accepted = [each for source in sources for each in source.generated if rounds.verdict(each).accepted]
    for each in accepted[:_MAX_TRAINED_ON]:
        rgba, strokes = read_image(rounds.pictures_of(each)[1]), rounds.verdict(each).strokes
        if strokes:
            weight = round(255 * GENERATED_WEIGHT) if strokes[0].trusted else rgba[..., 3]
            rgba[..., 3] = trusted(strokes, each.camera.width, each.camera.height) * weight
        views.append(each.view)
        pictures.append(rgba)
    return views, pictures
