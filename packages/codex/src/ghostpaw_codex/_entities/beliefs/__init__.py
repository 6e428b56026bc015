"""The belief: its record and rows, its trust, its log and its lineage."""
