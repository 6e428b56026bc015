"""The reply of a command that reads all products, of which some may have been unreadable."""

from collections.abc import Callable, Mapping
from typing import NoReturn

from ghostpaw_core.errors import StorageError
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.tools import success, warning


def exit_with_findings(
    suite: Suite,
    summary: str,
    data: object,
    unreadable: Mapping[str, str],
    show: Callable[[], None],
) -> NoReturn:
    """What the others have is still shown, but with a warning and the status of an error."""
    problems = [f"Nothing of {name} is included. {cause}" for name, cause in unreadable.items()]
    if len(unreadable) == len(suite.products):
        raise StorageError(" ".join(problems), recovery="Run `ghostpaw doctor`.")
    warnings = [warning("product_unreadable", problem) for problem in problems]
    envelope = success(summary, data, warnings=warnings)
    suite.exit_with_data(envelope, status=int(bool(problems)), render=lambda _: show())
