"""The Python API: the stages that the window and the command line run. See docs/python.md."""

from scenewright.core.cleanup.selecting import box_between, stroke_in
from scenewright.core.cleanup.steps import Delete, Level, Move, RemoveFloaters, Selection, Strength, crop_to
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, Matcher, TrainingOptions, Use
from scenewright.core.presenting.options import FilmOptions
from scenewright.core.progress import Notice, Progress, Reporter
from scenewright.core.project.curation_topics import Verdict
from scenewright.core.project.project import Project
from scenewright.core.repair.options import RepairOptions
from scenewright.core.repair.repairer import Repair
from scenewright.core.scene.camera_path import CameraPath, Key
from scenewright.core.scene.masks import MaskKind
from scenewright.core.serving.client import Client
from scenewright.core.serving.protocol import Busy
from scenewright.core.stages.align import align, calibrate_block, import_block, link_by_matches
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.build import build
from scenewright.core.stages.calibrate import calibrate, compare_matchers
from scenewright.core.stages.capture import Capture, cut_again
from scenewright.core.stages.clean import clean
from scenewright.core.stages.clips import clips_of
from scenewright.core.stages.cluster import cluster
from scenewright.core.stages.convert import convert
from scenewright.core.stages.curated_export import export_curation
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.doctor.checkup import doctor
from scenewright.core.stages.doctor.findings import Checkup, Finding, Health
from scenewright.core.stages.evaluate import evaluate
from scenewright.core.stages.event import import_event
from scenewright.core.stages.export import export
from scenewright.core.stages.film import export_path, import_path, list_paths, open_studio, render_path
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.lidar_overlay import overlay_lidar
from scenewright.core.stages.loading import load_calibration, load_scene
from scenewright.core.stages.mask_import import import_masks
from scenewright.core.stages.masks import carry_masks, clear_masks, grow_mask, mask_summary, propose_masks, use_masks
from scenewright.core.stages.privacy import blur, blur_summary, draw_region, mark_reviewed, stop_blurring, toggle_region
from scenewright.core.stages.reconcile import merge_decisions
from scenewright.core.stages.render import render
from scenewright.core.stages.repair import list_rounds, repair, use_round
from scenewright.core.stages.report import report
from scenewright.core.stages.review import Curation
from scenewright.core.stages.rig_corrections import rig_corrections
from scenewright.core.stages.rigs import Rigs
from scenewright.core.stages.serve import serve, simulator
from scenewright.core.stages.survey import survey
from scenewright.core.stages.sync import SyncSummary, sync
from scenewright.core.stages.train import estimate, train
from scenewright.core.survey.measuring import measure_line, measure_volume
from scenewright.core.survey.options import SurveyOptions
from scenewright.core.verification.report import Report

__all__ = [
    "Alignment",
    "Busy",
    "CalibrationOptions",
    "CameraPath",
    "Cancelled",
    "Capture",
    "Checkup",
    "Client",
    "Curation",
    "Delete",
    "Device",
    "FilmOptions",
    "Finding",
    "Health",
    "InputError",
    "Intrinsics",
    "Key",
    "Lens",
    "Level",
    "Mapper",
    "MaskKind",
    "Matcher",
    "Move",
    "Notice",
    "Progress",
    "Project",
    "RemoveFloaters",
    "Repair",
    "RepairOptions",
    "Report",
    "Reporter",
    "Rigs",
    "Selection",
    "Strength",
    "SurveyOptions",
    "SyncSummary",
    "TrainingOptions",
    "Use",
    "Verdict",
    "align",
    "apply_list",
    "blur",
    "blur_summary",
    "box_between",
    "build",
    "calibrate",
    "calibrate_block",
    "carry_masks",
    "clean",
    "clear_masks",
    "clips_of",
    "cluster",
    "compare_matchers",
    "convert",
    "crop_to",
    "cut_again",
    "doctor",
    "draw_region",
    "estimate",
    "evaluate",
    "export",
    "export_curation",
    "export_path",
    "grow_mask",
    "import_block",
    "import_event",
    "import_inputs",
    "import_masks",
    "import_path",
    "link_by_matches",
    "list_paths",
    "list_rounds",
    "load_calibration",
    "load_scene",
    "mark_reviewed",
    "mask_summary",
    "measure_line",
    "measure_volume",
    "merge_decisions",
    "open_studio",
    "overlay_lidar",
    "propose_masks",
    "render",
    "render_path",
    "repair",
    "report",
    "rig_corrections",
    "serve",
    "simulator",
    "stop_blurring",
    "stroke_in",
    "survey",
    "sync",
    "toggle_region",
    "train",
    "use_masks",
    "use_round",
]
