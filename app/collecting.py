"""Keeps Python's full garbage collection, which stops every thread, for when nobody is waiting."""

import gc
import threading

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QInputEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.machine import release_freed_memory
from scenewright.widgets.common.background import THREAD_NAME

_IDLE_MS = 8000
_NEVER = 2**30


class IdleCollector(QObject):
    """With a large project open it takes 0.2 s. Young objects are collected as usual, which takes no time."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MS)
        self._idle.timeout.connect(self._collect)
        window.winId()  # makes the handle, through which all input passes
        window.windowHandle().installEventFilter(self)

    def put_off(self) -> None:
        self._idle.start()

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
