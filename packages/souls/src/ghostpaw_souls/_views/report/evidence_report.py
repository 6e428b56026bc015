"""The findings, with their wording."""

from dataclasses import dataclass

from ghostpaw_souls._views.report import advice
from ghostpaw_souls._views.report.findings import Findings


@dataclass(frozen=True, slots=True)
class EvidenceReport(Findings):
    """Themes are heaviest first. Consolidations and promotions hold trait ids."""

    @property
    def suggested_actions(self) -> list[str]:
        """What the evidence calls for, most pressing first."""
        return advice.suggested_actions(self)

    @property
    def markdown(self) -> str:
        return advice.format_markdown(self)
