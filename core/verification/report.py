"""A report as plain data. It is what the page, the window and the JSON show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from scenewright.core.verification.limits import RULES, Rule, validated

SECTIONS = {
    "overview": "Photos",
    "folds": "Look-alikes",
    "reprojection": "Reprojection error",
    "lenses": "Lenses",
    "structure": "Tie points",
    "path": "Poses and path",
    "rig": "Rig",
    "georeference": "Georeference",
    "comparison": "Comparison",
}


class Result(StrEnum):
    FAIL = "fail"
    WARN = "warn"
    PASS = "pass"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Item:
    """One line of a check's evidence."""

    label: str
    value: float | None
    note: str = ""
    photos: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    key: str
    value: float | None
    """None if it could not be measured."""
    finding: str
    """What was measured, or why nothing was. It holds whatever the limit."""
    items: list[Item]
    """The worst first."""
    default_limit: float
    limit: float
    result: Result = Result.SKIPPED

    @property
    def rule(self) -> Rule:
        return RULES[self.key]

    @property
    def photos(self) -> list[str]:
        """Those that the evidence holds against the model."""
        blamed = (item for item in self.items if item.value is None or self.is_past(item.value))
        return [photo for item in blamed for photo in item.photos]

    def is_past(self, value: float | None) -> bool:
        return value is not None and (value < self.limit if self.rule.at_least else value > self.limit)

    def against(self, limit: float) -> "Check":
        check = replace(self, limit=limit)
        past = Result.WARN if self.rule.advisory else Result.FAIL
        result = Result.SKIPPED if self.value is None else past if check.is_past(self.value) else Result.PASS
        return replace(check, result=result)


@dataclass(frozen=True)
class Series:
    kind: Literal["dots", "specks", "line", "bars", "arrows", "cells"]
    x: list[float]
    y: list[float]
    label: str = ""
    photos: list[str] = field(default_factory=list)
    u: list[float] = field(default_factory=list)
    """Of arrows, with `v`, their extent. Of cells, their shade from 0 to 1."""
    v: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Plot:
    section: str
    title: str
    caption: str
    x_label: str
    y_label: str
    series: list[Series]
    shape: Literal["chart", "map", "sensor"] = "chart"
    """A map has one scale for both axes. So has a sensor, whose y runs down."""
    check: str = ""
    """Whose limit to draw."""


@dataclass(frozen=True)
class Table:
    section: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    caption: str = ""


Part = Check | Plot | Table


@dataclass(frozen=True)
class Report:
    title: str
    source: str
    fingerprint: str
    """Of the names, poses and intrinsics, so that a signature names one calibration."""
    created: str
    version: str
    facts: dict[str, str]
    figures: dict[str, float]
    """Headline numbers, for programs."""
    checks: list[Check]
    """Ranked: failures, warnings, passes, and those that were not made."""
    plots: list[Plot]
    tables: list[Table]
    passed: bool = False
    verdict: str = ""

    def judged(self, limits: Mapping[str, float]) -> "Report":
        """With these limits, and the defaults for the rest."""
        limits = validated(limits)
        checks = [check.against(limits.get(check.key, check.default_limit)) for check in self.checks]
        checks.sort(key=lambda check: (list(Result).index(check.result), list(RULES).index(check.key)))
        failed, warned = (sum(check.result is each for check in checks) for each in (Result.FAIL, Result.WARN))
        verdict = f"Fails {counted(failed, 'check')}" if failed else self.verdict_unless_failed
        verdict += f", with {counted(warned, 'warning')}" if warned else ""
        return replace(self, checks=checks, passed=not failed and self.is_tested, verdict=verdict)

    @property
    def is_tested(self) -> bool:
        """Poses that were compared with neither photos nor a reference cannot pass."""
        return any(self.check(key).value is not None for key in ("error", "agreement"))

    @property
    def result(self) -> Result:
        """The worst of the checks."""
        return self.findings[0].result if self.findings else Result.PASS if self.is_tested else Result.WARN

    @property
    def verdict_unless_failed(self) -> str:
        return "Passes" if self.is_tested else "Cannot be tested"

    def check(self, key: str) -> Check:
        return next(check for check in self.checks if check.key == key)

    def limit_in(self, plot: Plot) -> Check | None:
        return self.check(plot.check) if plot.check else None

    @property
    def findings(self) -> list[Check]:
        return [check for check in self.checks if check.result in (Result.FAIL, Result.WARN)]

    def __str__(self) -> str:
        lines = (f"  {check.result.upper()}  {check.rule.title}: {check.finding}" for check in self.findings)
        why = [] if self.is_tested else [f"  {self.check('points').finding}"]
        return "\n".join([f"{self.title}: {self.verdict}", *why, *lines])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quantity(value: float | None, unit: str = "") -> str:
    if value is None:
        return "–"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
    return f"{number}{' ' * unit.isalpha()}{unit}"
