"""Every file that is made from a product's declaration: skills, plugins, manifests and docs."""

from ghostpaw_core.surfaces.generator import find_stale_paths, generate_files, write_files
from ghostpaw_core.surfaces.repository import Repository

__all__ = ["Repository", "find_stale_paths", "generate_files", "write_files"]
