"""The Python API: the stages that the window and the command line run. See docs/python.md."""

from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, Matcher, TrainingOptions
from scenewright.core.progress import Notice, Progress, Reporter
from scenewright.core.project.curation_topics import Verdict
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import MaskKind
from scenewright.core.stages.align import align, calibrate_block, import_block, link_by_matches
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.build import build
from scenewright.core.stages.calibrate import calibrate, compare_matchers
from scenewright.core.stages.capture import Capture, cut_again
from scenewright.core.stages.convert import convert
from scenewright.core.stages.curated_export import export_curation
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration, load_scene
from scenewright.core.stages.mask_import import import_masks
from scenewright.core.stages.masks import carry_masks, clear_masks, grow_mask, mask_summary, propose_masks, use_masks
from scenewright.core.stages.privacy import blur, blur_summary, draw_region, mark_reviewed, stop_blurring, toggle_region
from scenewright.core.stages.reconcile import merge_decisions
from scenewright.core.stages.render import render
from scenewright.core.stages.report import report
from scenewright.core.stages.review import Curation
from scenewright.core.stages.rigs import Rigs
from scenewright.core.stages.train import train
from scenewright.core.verification.report import Report

__all__ = [
    "Alignment",
    "CalibrationOptions",
    "Cancelled",
    "Capture",
    "Curation",
    "Device",
    "InputError",
    "Intrinsics",
    "Lens",
    "Mapper",
    "MaskKind",
    "Matcher",
    "Notice",
    "Progress",
    "Project",
    "Report",
    "Reporter",
    "Rigs",
    "TrainingOptions",
    "Verdict",
    "align",
    "apply_list",
    "blur",
    "blur_summary",
    "build",
    "calibrate",
    "calibrate_block",
    "carry_masks",
    "clear_masks",
    "compare_matchers",
    "convert",
    "cut_again",
    "draw_region",
    "export",
    "export_curation",
    "grow_mask",
    "import_block",
    "import_inputs",
    "import_masks",
    "link_by_matches",
    "load_calibration",
    "load_scene",
    "mark_reviewed",
    "mask_summary",
    "merge_decisions",
    "propose_masks",
    "render",
    "report",
    "stop_blurring",
    "toggle_region",
    "train",
    "use_masks",
]
