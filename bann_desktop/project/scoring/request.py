"""What the user asked to have scored. It is saved with the project, and is not a step of the history."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bann_desktop.data.loaded import ReadSettings, Source


@dataclass(frozen=True)
class ScoringRequest:
    source: Source | None = None  # None for the open table.
    settings: ReadSettings = field(default_factory=ReadSettings)
    renames: Mapping[str, str] = field(default_factory=dict)
