"""The workflows, as Markdown by name."""

from pathlib import Path

from ghostpaw_core.product.workflows import Workflows

__all__ = ["souls_skills"]

souls_skills = Workflows(Path(__file__).parent)
