"""Telling in SQL which parts and links a move has left behind. `merge/moved_parts` explains that."""

# Under this name, a record and its parts have the stamps of their moves among their edits.
MOVED = "movedWith"


def went_along_sql(record_kind: str, record_id: str, kind: str, address: tuple[str, str]) -> str:
    """The condition for the rows that may be copied to another record, and so reach its team.

    `record_id` and the row's `address` are SQL: a link's key, or a part's id and ''.
    """
    record_move = _latest_move_sql(record_kind, record_id, "''")
    return f"{_latest_move_sql(kind, *address)} >= {record_move}"


def _latest_move_sql(kind: str, first: str, second: str) -> str:
    return f"""(SELECT coalesce(max(stamp), 0) FROM ghostpaw_edits
        WHERE kind = '{kind}' AND a = {first} AND b = {second} AND field = '{MOVED}')"""
