"""Collects Python's garbage on the UI thread, and in full only when nobody is waiting.

Left to itself, it runs on whichever thread is allocating, and a Qt object that is destroyed there can crash the window.
"""

import gc
import threading

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QInputEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.machine import release_freed_memory
from scenewright.widgets.common.background import THREAD_NAME

_IDLE_MS, _YOUNG_MS = 8000, 50
_YOUNG_OBJECTS, _YOUNG_ROUNDS = 5000, 10


class IdleCollector(QObject):
    """A full collection stops every thread, for 0.2 s with a large project open. Young objects take no time."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        gc.disable()
        young = QTimer(self, interval=_YOUNG_MS)
        young.timeout.connect(self._collect_young)
        young.start()
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._collect)
        window.winId()  # makes the handle, through which all input passes
        window.windowHandle().installEventFilter(self)

    def put_off(self) -> None:
        self._idle.start()

    def _collect_young(self) -> None:
        objects, rounds, _ = gc.get_count()
        if objects > _YOUNG_OBJECTS:
            gc.collect(int(rounds >= _YOUNG_ROUNDS))

    def _collect(self) -> None:
        if any(thread.name == THREAD_NAME for thread in threading.enumerate()):
            self.put_off()
        else:
            gc.collect()
            release_freed_memory()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QInputEvent):
            self.put_off()
        return False
