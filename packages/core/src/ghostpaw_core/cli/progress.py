"""Showing the progress of a long command."""

import sys
import time

_FIRST_LINE_AFTER_SECONDS = 1
_TERMINAL_PAUSE_SECONDS = 0.2
_PIPE_PAUSE_SECONDS = 2.0
# A stage of this size reports its end even if it was quick.
_LARGE_TOTAL = 1_000


class ProgressLine:
    """Progress on standard error: rewritten in place on a terminal, else a line now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._pause = _TERMINAL_PAUSE_SECONDS if self._is_terminal else _PIPE_PAUSE_SECONDS
        self._next_line_at = time.monotonic() + _FIRST_LINE_AFTER_SECONDS
        self._last_stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        is_last_line = done == total and (total >= _LARGE_TOTAL or stage == self._last_stage)
        if not is_last_line and time.monotonic() < self._next_line_at:
            return
        self._next_line_at = time.monotonic() + self._pause
        self._last_stage = stage
        end = "\r" if self._is_terminal and not is_last_line else "\n"
        print(f"{stage}: {done:,} of {total:,}", end=end, file=sys.stderr, flush=True)
