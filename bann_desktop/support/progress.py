"""Progress and cancelling, as one callable that long work calls often."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bann_desktop.support.errors import CancelledError


@dataclass(frozen=True)
class Progress:
    """Covers the stretch from `start` to `end` of the whole job."""

    report: Callable[[float], None] = lambda share_done: None
    cancelled: Callable[[], bool] = lambda: False
    start: float = 0.0
    end: float = 1.0

    def __call__(self, share: float) -> None:
        self.check()
        self.report(self._overall(share))

    def check(self) -> None:
        """The one way in which work notices a cancel."""
        if self.cancelled():
            raise CancelledError

    def part(self, start: float, end: float) -> "Progress":
        return replace(self, start=self._overall(start), end=self._overall(end))

    def unreported(self) -> "Progress":
        """For a short step of a longer job: it can be cancelled, and does not move the bar."""
        return Progress(cancelled=self.cancelled)

    def _overall(self, share: float) -> float:
        return round(self.start + share * (self.end - self.start), 9)


SILENT = Progress()
