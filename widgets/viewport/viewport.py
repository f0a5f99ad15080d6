"""The 3D view of the document."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.framing import first_look, overview, site_view
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.zooming import thinned
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.frame import Frame
from scenewright.widgets.viewport.frusta import Frusta, point_under, solid_points
from scenewright.widgets.viewport.glass import Glass
from scenewright.widgets.viewport.grip import Grip
from scenewright.widgets.viewport.hud import Hud
from scenewright.widgets.viewport.motion_marks import motion_marks, track_tally
from scenewright.widgets.viewport.navigation import FOV_DEG, Navigator
from scenewright.widgets.viewport.photo_view import photo_to_compare
from scenewright.widgets.viewport.pilot import Pilot
from scenewright.widgets.viewport.subject import drawn, first_view, landmarks, opaque_points
from scenewright.widgets.viewport.surfaces import make_surface
from scenewright.widgets.viewport.wipe import Wipe

_CAMERA, _HELD_OUT, _SELECTED = "#6fb1ff", "#f0b341", "#ffffff"
_AT_REST_AFTER_MS, _FRAMED_POINTS = 120, 5000
_HELP = "Drag to orbit · right-drag to look · W A S D Q E to fly"
_CAMERAS_HELP, _WIDE_PX = " · click a camera to look through it", 620


class Viewport(QWidget):
    frame_shown = Signal(object)
    inspecting_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self.navigator, self.surface, self.wipe = Navigator(), make_surface(self._on_shown, session.failed.emit), Wipe()
        self.shown = {"splats": True, "cameras": True, "points": False, "depth": False, "sky": True}
        self.shown |= dict.fromkeys(("trails", "scaffold", "tracks"), False)
        self.inspecting = False
        """Show the cameras and points, not the splats, and let a click on a camera only select it."""
        self.frusta: Frusta | None = None
        self._point_marks: list[Marks] = []
        self._colours: dict[str, str] = {}
        self._solid: Array | None = None
        self._through: Camera | None = None
        self._photo_time_s: float | None = None
        self._steered = self._replaced = False
        self.hud, self._glass = Hud(), Glass(session.overlays, self.view)
        self._photos, self._picker, self._builder = Background(self), Background(self), Background(self)
        self._photos.failed.connect(session.failed)
        self._rest = QTimer(self, singleShot=True, interval=_AT_REST_AFTER_MS)
        self._rest.timeout.connect(self.redraw)
        self._lay_out()

        grip = Grip(self, session.overlays, self.view)
        pilot = Pilot(self, self.navigator, self.wipe, lambda event: grip.takes(event) or self._glass.takes(event))
        pilot.moved.connect(self.moved)
        pilot.clicked.connect(self._click)
        pilot.double_clicked.connect(lambda point: self._pick(point, self._pivot_on))
        self._document.opened.connect(self._start_afresh)
        self._document.model_changed.connect(self._rebuild_marks)
        session.scene_changed.connect(self._take_scene)
        for signal in session.presenting_changed, session.filming.changed, self._document.levels.changed:
            signal.connect(self.redraw)
        self._document.levels.progressed.connect(self.hud.show_task)
        session.camera.wanted.connect(self._go_to)
        session.playback.changed.connect(self._follow_playback)
        session.overlays.flat_changed.connect(lambda: self.hud.say(session.overlays.text))
        session.overlays.changed.connect(self._follow_overlays)
        session.selection.photo_changed.connect(self._follow_selection)

    def _lay_out(self) -> None:
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for layer in self.surface.widget, self.wipe, self._glass:
            layout.addWidget(layer, 0, 0)
        layout.addLayout(self.hud, 0, 0)
        self.surface.widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.surface.widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(320, 200)

    def view(self) -> View:
        ratio, playback = self.devicePixelRatioF(), self._session.playback
        size = round(self.width() * ratio), round(self.height() * ratio)
        view = self.navigator.view(*size, self._through or self._glass.framed)
        return replace(view, time_s=playback.time_s, look=playback.look)

    def set_shown(self, layer: str, shown: bool) -> None:
        self.shown[layer] = shown
        self.redraw()

    def set_inspecting(self, inspecting: bool) -> None:
        if inspecting != self.inspecting:
            self.inspecting = inspecting
            self.inspecting_changed.emit()
            self.reset_view()

    def reset_view(self) -> None:
        self._steered, self.navigator.fov_deg = False, FOV_DEG
        self._glass.frame(None)
        self._leave_photo()
        self._frame_unless_steered()

    def _start_afresh(self) -> None:
        self.frusta, self._point_marks = None, []
        self.surface.show_frame(Frame(self.view(), None, []))  # also while hidden
        self.reset_view()

    def step_photo(self, step: int) -> None:
        if self.frusta:
            at = self.frusta.index.get(self._session.selection.photo or "", -1 if step > 0 else 0)
            self._session.selection.select_photo(self.frusta.names[(at + step) % len(self.frusta.names)])

    def moved(self) -> None:
        """Call after changing the navigator."""
        self._glass.frame(None)
        self._session.camera.steered.emit()
        self._take_over(moving=True)

    def redraw(self) -> None:
        if not self.isVisible():
            return
        session, view, moving = self._session, self.view(), self._rest.isActive()
        hidden = self.inspecting or session.overlays.replaces_scene or not self.shown["splats"]
        scene, tree = (None, None) if hidden else drawn(session)
        if scene and not self.shown["sky"]:
            scene = replace(scene, sky=None)
        marks, depth_unit = self._marks(view, bool(scene)), self.navigator.distance * self.shown["depth"]
        self.hud.explain(bool(scene or marks), self._hint(), session.presenting)
        self.surface.show_frame(Frame(view, scene, marks, moving, depth_unit, tree, self._document.levels.budget))
        session.camera.report(view, moving, self.navigator.up, self.navigator.distance)

    def _marks(self, view: View, over_splats: bool) -> list[Marks]:
        overlays, selected = self._session.overlays, self._session.selection.photo
        layers = [each for layer in overlays.layers.values() for each in layer]
        if overlays.replaces_scene or self._session.presenting:
            return layers if overlays.replaces_scene else []
        marks = [*(self._point_marks if self.shown["points"] or not over_splats else []), *layers]
        footage, scene, filming = self._session.filming.footage, self._session.shown_scene, None
        if scene and scene.motion and view.time_s is not None and not self.inspecting:
            marks += motion_marks(
                self.shown, scene.motion, footage.tracks, view, self.navigator.distance, self._line_px()
            )
            filming = [each.name for each in footage.at(view.time_s).values() if each]
        if self.frusta and self.shown["cameras"] and not self._through:
            marks += self.frusta.marks_seen_from(view, self._solid if over_splats else None, self._line_px(), filming)
            if selected in self.frusta.index:
                marks.append(self.frusta.highlight(selected, _SELECTED, 2 * self._line_px()))
        return marks

    def _take_over(self, moving: bool) -> None:
        self._steered = True
        if moving:
            self._rest.start()
        if self._through:
            self._session.selection.select_photo(None)
        self.redraw()

    def _go_to(self, view: View, moving: bool, framed: bool) -> None:
        self.navigator.go_to(view, self._points())
        self.navigator.fov_deg = math.degrees(2 * math.atan2(view.camera.height / 2, view.camera.fy))
        self._glass.frame(view.camera if framed else None)
        self._take_moment(view)
        self._take_over(moving)

    def _take_moment(self, view: View) -> None:
        if view.time_s is not None:
            self._session.playback.seek(view.time_s)
        if view.look is not None:
            self._session.playback.set_look(view.look)

    def _follow_playback(self) -> None:
        self._rest.start()
        if self._through and self._photo_time_s not in (None, self._session.playback.time_s):
            self._session.selection.select_photo(None)
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._rest.start()
        self._frame_unless_steered()

    def showEvent(self, event: QShowEvent) -> None:
        self._frame_unless_steered()

    def _line_px(self) -> int:
        return max(1, round(self.devicePixelRatioF()))

    def _points(self) -> Array:
        return landmarks(self._session, self.inspecting)

    def _take_scene(self) -> None:
        scene = drawn(self._session)[0]
        self._solid = solid_points(scene.splats) if scene else None
        self._frame_unless_steered()

    def _rebuild_marks(self) -> None:
        model = self._document.model
        self._builder.request(lambda: Frusta(model) if model else None, self._take_frusta)

    def _take_frusta(self, frusta: Frusta | None) -> None:
        model, self.frusta = self._document.model, frusta
        self._point_marks = (
            [Marks("", points=model.points, point_colours=model.colours, width_px=2 * self._line_px())] if model else []
        )
        self._recolour()
        if self._through:
            self._follow_selection()
        self._frame_unless_steered()

    def _recolour(self) -> None:
        held_out = dict.fromkeys(self._document.scene.held_out if self._document.scene else (), _HELD_OUT)
        self._colours = self._session.overlays.camera_colours
        if self.frusta:
            self.frusta.recolour(self._colours or held_out, _CAMERA)

    def _follow_overlays(self) -> None:
        if self._colours is not self._session.overlays.camera_colours:
            self._recolour()
        if self._replaced != self._session.overlays.replaces_scene:
            self._replaced = self._session.overlays.replaces_scene
            self.reset_view()
        self.redraw()

    def _frame_unless_steered(self) -> None:
        """Until the user takes over: the whole site while there are only cameras, then a photo's viewpoint."""
        model, points = self._document.model, self._points()
        upright = self._document.shown or model
        if not np.array_equal(up := upright.up if upright else DEFAULT_UP, self.navigator.up):
            self.navigator.up = up
            if not self._through:
                self.navigator.look_around(0, 0)
        if not self._steered and self.isVisible() and (model or len(points)):
            points = thinned(points, _FRAMED_POINTS)
            if model and self._document.splats and not self.inspecting:
                view = first_view(model, self._document.scene)
            elif model and self.frusta and not self._replaced:
                view = site_view(model, thinned(self.frusta.centres, _FRAMED_POINTS), points, self.view().camera)
            elif (scene := drawn(self._session)[0]) and not (scene.motion or self._document.sequence or self._replaced):
                view = first_look(scene.splats, self.navigator.up, self.view().camera)
            else:
                view = overview(points, self.navigator.up, self.view().camera)
            self.navigator.go_to(view, points)
        self.redraw()

    def _follow_selection(self) -> None:
        name, model, project = self._session.selection.photo, self._document.model, self._document.project
        self._leave_photo()
        view = next((view for view in model.views if view.name == name), None) if model and name else None
        if view and not self.inspecting and (not project or view.name in project.photos_by_name):
            if view.time_s is not None:
                self._session.playback.set_playing(False)
            self._take_moment(view)
            self._photo_time_s = None if view.time_s is None else self._session.playback.time_s
            self._steered, self._through = True, replace(view.camera, distortion=(), fisheye=False)
            self.navigator.go_to(view, self._points())
            if project:
                self._photos.request(partial(photo_to_compare, project, view), self._show_photo)
        self.redraw()

    def _show_photo(self, loaded: tuple[Camera, QImage]) -> None:
        self._through = loaded[0]
        self.wipe.show_photo(loaded[1])
        self.redraw()

    def _leave_photo(self) -> None:
        self._through = None
        self._photos.cancel()
        self.wipe.show_photo(None)

    def _pixel(self, point: QPointF) -> Array:
        return np.array((point * self.devicePixelRatioF()).toTuple())

    def _click(self, point: QPointF) -> None:
        if self._session.overlays.picking:
            self._pick(point, self._session.overlays.point_picked.emit)
        elif self.frusta and self.shown["cameras"] and not self._through:
            self._session.selection.select_photo(
                self.frusta.under(self.view(), self._pixel(point), self.devicePixelRatioF())
            )

    def _pick(self, point: QPointF, then: Callable[[Array], None]) -> None:
        scene = None if self.inspecting else drawn(self._session)[0]
        points, view, pixel = self._points(), self.view(), self._pixel(point)
        self._picker.request(
            lambda: point_under(view, pixel, opaque_points(scene, view.time_s) if scene else points),
            lambda found: None if found is None else then(found),
        )

    def _pivot_on(self, point: Array) -> None:
        self.navigator.pivot_on(point)
        self.moved()

    def _hint(self) -> str:
        tracks, time_s = self._session.filming.footage.tracks, self._session.playback.time_s
        if self._through:
            divider = " · drag the divider" * bool(self._document.project)
            return f"{self._session.selection.photo}{divider} · [ and ] for other photos · Esc to leave"
        if self.shown["tracks"] and tracks and time_s is not None and not self.inspecting:
            return track_tally(tracks, time_s)
        if self.inspecting or self._steered or self._session.overlays.tool:
            return ""
        return _HELP + _CAMERAS_HELP * bool(self.frusta and self.width() >= _WIDE_PX)

    def _on_shown(self, frame: Frame) -> None:
        self.hud.show_figures(frame, self.surface.name)
        self.frame_shown.emit(frame)
