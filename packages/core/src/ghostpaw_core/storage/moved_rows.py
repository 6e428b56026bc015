"""Telling in SQL which parts and links a move has left behind. See `merge/moved_parts`."""

# Under this name, a record and its parts have the stamps of their moves among their edits.
MOVED = "movedWith"


def link_went_along_sql(kind: str, record_kind: str, key: tuple[str, str]) -> str:
    """The condition for the links that may be copied to another record, and so reach its team."""
    record_move = _latest_move_sql(record_kind, key[0], "''")
    return f"{_latest_move_sql(kind, *key)} >= {record_move}"


def part_went_along_sql(kind: str, record_kind: str, owner_column: str) -> str:
    """The same for parts."""
    record_move = _latest_move_sql(record_kind, owner_column, "''")
    part_move = _latest_move_sql(kind, "id", "''")
    return f"{part_move} >= {record_move}"


def _latest_move_sql(kind: str, first: str, second: str) -> str:
    return f"""(SELECT coalesce(max(stamp), 0) FROM ghostpaw_edits
        WHERE kind = '{kind}' AND a = {first} AND b = {second} AND field = '{MOVED}')"""
