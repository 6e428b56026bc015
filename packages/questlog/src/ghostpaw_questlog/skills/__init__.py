"""Questlog's workflows, as Markdown by name."""

from pathlib import Path

from ghostpaw_core.product.workflows import Workflows

__all__ = ["questlog_skills"]

questlog_skills = Workflows(Path(__file__).parent)
