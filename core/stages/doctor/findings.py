"""What the checks find."""

import textwrap
from dataclasses import dataclass
from enum import StrEnum

from scenewright.core.progress import Event

_NAME_COLUMNS, _LINE_COLUMNS = 18, 110


class Health(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    """Scenewright works, but more slowly or with fewer features."""
    BROKEN = "broken"


Answer = tuple[Health, str] | tuple[Health, str, str]
"""What a probe returns: the rest of a `Finding`."""


@dataclass(frozen=True)
class Finding(Event):
    name: str
    health: Health
    found: str
    fix: str = ""

    def __str__(self) -> str:
        head = f"{self.health:9}{self.name:{_NAME_COLUMNS}}"
        texts = [*self.found.splitlines(), *([f"Fix: {self.fix}"] if self.fix else [])]
        width = _LINE_COLUMNS - len(head)
        lines = (
            line
            for text in texts
            for line in (
                [text] if "`" in text else textwrap.wrap(text, width, break_on_hyphens=False)
            )  # commands whole
        )
        return head + f"\n{' ' * len(head)}".join(lines)


@dataclass(frozen=True)
class Checkup:
    version: str
    system: str
    findings: list[Finding]

    @property
    def is_broken(self) -> bool:
        return any(finding.health is Health.BROKEN for finding in self.findings)

    def __str__(self) -> str:
        return "\n".join([f"Scenewright {self.version}, {self.system}", "", *map(str, self.findings)])
