"""What follows from the labels. It is worked out off the UI thread, from a reading of the decisions of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenewright.core.graph.connectivity import RuleFigures
from scenewright.core.graph.suggestions import Suggestions
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.review import Curation


@dataclass(frozen=True)
class GraphState:
    figures: RuleFigures
    cut_off: list[int]
    """For each of the figures' breaks, the first photo of its part."""
    matched: bool
    """Whether connection was judged on matches, and not on the rules alone."""
    calibration: Status


class Survey:
    def __init__(self, project: Project) -> None:
        self._project = Project(project.path, project.manifest)

    def graph_state(self) -> GraphState:
        self._project.decisions.refresh()
        figures = self._curation.figures()
        counted = ~self._curation.excluded & ~self._curation.followed
        by_size = np.argsort(-np.bincount(figures.component_of[counted]), kind="stable")
        cut_off = by_size[1 : 1 + len(figures.breaks)].tolist()
        return GraphState(figures, cut_off, len(self._curation.pairs) > 0, self._project.calibration_status())

    def suggestions(self) -> Suggestions:
        return self._curation.suggestions()

    @cached_property
    def _curation(self) -> Curation:
        return Curation(self._project)
