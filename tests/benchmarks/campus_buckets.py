"""The campus from ground to air: folded by exhaustive matching, and right from roles and buckets alone."""

from scenewright.core.graph.sequences import Role
from scenewright.core.options import CalibrationOptions
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.review import Curation
from scenewright.core.synthetic.paths import aerial_path, ground_path, rising_path
from tests.benchmarks.doppelgangers import NAIVE
from tests.benchmarks.harness import scratch
from tests.shoot import CAMERA, errors_deg, models_of, shoot

VIEWS = ground_path(CAMERA, 36) + rising_path(CAMERA, 8) + aerial_path(CAMERA, 28)
ROLES = {"ground": Role.GROUND, "rising": Role.TRANSITION, "aerial": Role.AERIAL}
CORNER = 0.2  # of the camera's distance from the hall


def sides_seen(view):
    """As a person would label it: the front faces -y, and a frame near either end shows both sides."""
    x, y, _ = view.centre
    return ("back", "front") if abs(y) < CORNER * abs(x) else ("front",) if y < 0 else ("back",)


def label(project):
    curation = Curation.open(project)
    for folder, role in ROLES.items():
        curation.labels.set_role(
            {curation.labels.sequence_of(each) for each in curation.matching([f"{folder}/*"])}, role
        )
    curation.labels.assign({curation.photo_named(view.name): sides_seen(view) for view in VIEWS}, "Label")


def scored(project, options):
    """A pair with a photo outside the largest model counts as wrong."""
    summary = calibrate(project, options, redo=True)
    errors = errors_deg(models_of(project)[0], VIEWS)
    right = float((errors < 15).sum()) / (len(VIEWS) * (len(VIEWS) - 1) // 2)
    figures = {"within_15_deg": round(right, 3), "worst_deg": round(float(errors.max()), 2), "unfolded": right >= 0.95}
    return {"models": summary.models, "warned": summary.may_be_folded} | figures


def run() -> dict:
    with scratch() as folder:
        project = shoot(folder, VIEWS)
        exhaustive = scored(project, NAIVE)
        label(project)
        buckets = scored(project, CalibrationOptions(auto_reject=False))
    return {"photos": len(VIEWS), "exhaustive": exhaustive, "buckets_alone": buckets}
