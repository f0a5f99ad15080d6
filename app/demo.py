"""The tour, under the name that the window knows it by."""

from scenewright.widgets.panels.tour.bar import TourBar as DemoBar

__all__ = ["DemoBar"]
