"""Merging two copies of a store. It serves sync, and the import of a product's own export.

Every edit of a field leaves a stamp. Of two values, the one whose copy has seen the other's stamp
replaces it. If neither has, both are kept as rivals, and a rule picks the one that shows. So the
order in which copies meet doesn't matter, and no clock decides what came after what.
docs/architecture.md has a worked example.
"""
