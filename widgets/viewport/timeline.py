"""Play, scrub, step, speed, loop and sound, and what to show of the motion."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from scenewright.widgets.common.controls import label, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.sliders import ShareSlider

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_LEAP_FRAMES = 10
_LAYERS = {"videos": "Source videos", "trails": "Trails", "scaffold": "Scaffold", "tracks": "Tracks kept and dropped"}
_Key = Qt.Key


def _icon_button(tip: str, icon_name: str, pressed: Callable[[bool], object], checkable: bool = False) -> QToolButton:
    made = tool_button(tip, icon_name, pressed, checkable)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    made.setIconSize(QSize(18, 18))
    made.setToolTip(tip)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def _menu_button(tip: str, icon_name: str) -> QToolButton:
    made = _icon_button(tip, icon_name, lambda _: None)
    made.setMenu(QMenu(made))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


class Timeline(QWidget):
    layer_toggled = Signal(str, bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._playback, playback = session, session.playback, session.playback
        self._resumes = False
        self.play = _icon_button("Play or pause (Space)", "play", lambda _: playback.toggle())
        self.back = _icon_button("Previous frame (Left)", "skip-previous", lambda _: playback.step(-1))
        self.forward = _icon_button("Next frame (Right)", "skip-next", lambda _: playback.step(1))
        self.loop = _icon_button("Loop (L)", "repeat", playback.set_loops, checkable=True)
        self.slider, self.reading, self.speed = ShareSlider("Time"), label(role="muted"), QComboBox()
        self.reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self.speed.setToolTip("Speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.sound, self._shows = _menu_button("Sound (M mutes)", "volume-high"), _menu_button("Show", "layers-outline")
        self.layers: dict[str, QAction] = {}
        for layer, text in _LAYERS.items():
            item = self.layers[layer] = QAction(text, self, checkable=True, checked=layer == "videos")
            item.toggled.connect(partial(self.layer_toggled.emit, layer))
            self._shows.menu().addAction(item)
        layout = row(self.back, self.play, self.forward, self.slider, self.reading, self.speed, margin=4)
        for button in self.loop, self.sound, self._shows:
            layout.addWidget(button)
        layout.setSpacing(4)
        layout.setStretchFactor(self.slider, 1)
        self.setLayout(layout)

        self.slider.slid.connect(self._scrub)
        self.slider.sliderPressed.connect(self._hold)
        self.slider.sliderReleased.connect(lambda: playback.set_playing(self._resumes))
        self.speed.activated.connect(lambda index: playback.set_speed(_SPEEDS[index]))
        playback.changed.connect(self._show_time)
        for signal in playback.state_changed, session.filming.changed, session.scene_changed:
            signal.connect(self._show_state)
        session.speaker.changed.connect(self._show_sound)
        self._show_state()
        self._show_sound()

    def takes(self, event: QKeyEvent) -> bool:
        playback, speaker = self._playback, self._session.speaker
        frames = _LEAP_FRAMES if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        match event.key():
            case _Key.Key_Space:
                playback.toggle()
            case _Key.Key_Left | _Key.Key_Comma:
                playback.step(-frames)
            case _Key.Key_Right | _Key.Key_Period:
                playback.step(frames)
            case _Key.Key_L:
                playback.set_loops(not playback.loops)
            case _Key.Key_M:
                speaker.set_muted(not speaker.muted)
            case _:
                return False
        return True

    def _hold(self) -> None:
        self._resumes = self._playback.playing
        self._playback.set_playing(False)

    def _scrub(self, share: float) -> None:
        start_s, end_s = self._playback.span_s
        self._playback.seek(start_s + share * (end_s - start_s))

    def _words(self, time_s: float, frame: int) -> str:
        return f"{time_s:.2f} s · {frame + 1}/{len(self._playback.frame_times_s)}"

    def _show_time(self) -> None:
        (start_s, end_s), time_s = self._playback.span_s, self._playback.time_s
        if time_s is not None:
            self.slider.show_share((time_s - start_s) / (end_s - start_s))
            self.reading.setText(self._words(time_s, self._playback.frame))

    def _show_state(self) -> None:
        session, playback = self._session, self._playback
        self.play.setIcon(icon("pause" if playback.playing else "play", "accent"))
        self.loop.setChecked(playback.loops)
        self.speed.setCurrentText(f"{playback.speed:g}×")
        widest = self._words(-max(map(abs, playback.span_s)), len(playback.frame_times_s))
        self.reading.setFixedWidth(self.reading.fontMetrics().horizontalAdvance(widest) + 4)
        has_motion, footage = bool(session.shown_scene and session.shown_scene.motion), session.filming.footage
        self._shows.setVisible(has_motion)
        self.layers["videos"].setEnabled(bool(session.document.project and footage.takes))
        self.layers["tracks"].setEnabled(footage.tracks is not None)

    def _show_sound(self) -> None:
        speaker, menu = self._session.speaker, self.sound.menu()
        self.sound.setVisible(speaker.sound is not None)
        self.sound.setIcon(icon("volume-off" if speaker.muted else "volume-high"))
        for item in menu.actions():
            menu.removeAction(item)
            item.deleteLater()
        choices: list[tuple[str, bool, Callable[[], None]]] = [
            (camera, camera == speaker.camera and not speaker.muted, partial(speaker.choose, camera))
            for camera in speaker.cameras
        ]
        for text, checked, choose in [*choices, ("Mute", speaker.muted, lambda: speaker.set_muted(not speaker.muted))]:
            item = QAction(text.replace("&", "&&"), menu, checkable=True, checked=checked)
            item.triggered.connect(lambda _=False, choose=choose: choose())
            menu.addAction(item)
