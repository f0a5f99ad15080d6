"""The workspaces, in the order of the work. A panel is loaded when its workspace is first shown."""

from dataclasses import dataclass, field

from PySide6.QtCore import Qt


@dataclass(frozen=True)
class Workspace:
    title: str
    icon: str
    centre: str = ""
    """A panel beside the viewport, or in its place if `viewport_share` is 0."""
    viewport_share: float = 1.0
    docks: dict[str, tuple[str, Qt.DockWidgetArea, int]] = field(default_factory=dict)
    """By title: panel, side and width."""
    shows_splats: bool = False
    """Else the viewport shows cameras and points, to inspect."""
    needs_project: bool = True

    @property
    def panels(self) -> list[str]:
        return [*filter(None, [self.centre]), *(name for name, _, _ in self.docks.values())]


_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea

SCENE = Workspace(
    "Scene",
    "cube-outline",
    docks={"Photos": ("photos.panel:PhotosPanel", _LEFT, 230), "Build": ("build.panel:BuildPanel", _RIGHT, 290)},
    shows_splats=True,
)
FILE_SCENE = Workspace(SCENE.title, SCENE.icon, shows_splats=True, needs_project=False)
"""In its place for a splat file."""
HISTORY = {"History": ("history.panel:HistoryPanel", _RIGHT, 300)}
"""A dock that can be shown in any workspace."""
WORKSPACES = [
    Workspace("Capture", "filmstrip", "capture.panel:CapturePanel", viewport_share=0),
    Workspace("Masks", "brush-variant", "masks.panel:MasksPanel", viewport_share=0),
    Workspace("Buckets", "tray-full", "buckets.panel:BucketsPanel", viewport_share=0),
    Workspace("Graph", "graph-outline", "graph.panel:GraphPanel", viewport_share=0.3),
    Workspace("Doppelgangers", "compare", "doppelgangers.panel:DoppelgangerPanel", viewport_share=0.25),
    Workspace("Alignment", "axis-arrow", "alignment.panel:AlignmentPanel", viewport_share=0.55),
    Workspace(
        "Verify",
        "clipboard-check-outline",
        "verify.panel:VerifyPanel",
        0.3,
        {"Rigs and lenses": ("rig.panel:RigPanel", _LEFT, 300)},
    ),
    SCENE,
    Workspace("Repair", "auto-fix", "repair.panel:RepairPanel", viewport_share=0.38, shows_splats=True),
    Workspace(
        "Present",
        "presentation-play",
        docks={"Present": ("present.panel:PresentPanel", _RIGHT, 340)},
        shows_splats=True,
        needs_project=False,
    ),
    Workspace("Survey", "map-outline", "survey.panel:SurveyPanel", viewport_share=0),
]


def shortcut_of(workspace: Workspace) -> str:
    number = WORKSPACES.index(workspace) + 1
    return f"Ctrl+{'Alt+' * (number > 10)}{number % 10}"
