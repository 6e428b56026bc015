"""Every file that is made from a product's declaration: skills, plugins, manifests and docs."""

from ghostpaw_core.surfaces.generator import drift, surfaces, write
from ghostpaw_core.surfaces.repository import Repository

__all__ = ["Repository", "drift", "surfaces", "write"]
