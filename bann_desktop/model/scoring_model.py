"""Moved to `model.scoring`."""

from bann_desktop.model.scoring.model import ScoringModel, make_scoring_model
from bann_desktop.model.scoring.ranges import ErrorRange
from bann_desktop.model.scoring.seen import SeenColumn

__all__ = ["ErrorRange", "ScoringModel", "SeenColumn", "make_scoring_model"]
