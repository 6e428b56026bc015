"""The SQL that finds shards by a query's words, in their text, tags or source."""

import sqlite3

from ghostpaw_core import limits, storage
from ghostpaw_core.text.words import STOP_WORDS, words

_IN_TEXT = "SELECT rowid AS id, rank FROM souls_shards_fts(:match)"
# Each further word costs a subquery, and so long a query is a quotation.
_MOST_WORDS = 12


def _match_expression(query: str) -> str:
    # To FTS5, an empty phrase matches nothing.
    return storage.match_all(limits.text(query, "query", limits.SENTENCE)) or '""'


def matching_shards_sql(db: sqlite3.Connection, query: str) -> tuple[str, dict[str, str]]:
    """A subquery for the `id` and `rank` of the shards that have every word, and its parameters.

    Those that need a tag or their source for a word rank last.
    """
    params = {"match": _match_expression(query)}
    chunks = [chunk for chunk in query.split() if not STOP_WORDS.issuperset(words(chunk))]
    sql = "SELECT tag FROM souls_shard_tags UNION SELECT source FROM souls_shards"
    labels = {label: set(words(label)) for label in storage.column(db, sql)}
    clauses, names_a_label = [], False
    for at, chunk in enumerate(chunks if len(chunks) <= _MOST_WORDS else ()):
        named = [label for label, held in labels.items() if held.issuperset(words(chunk))]
        names_a_label |= bool(named)
        params |= {f"word{at}": _match_expression(chunk), f"labels{at}": storage.json_list(named)}
        among = storage.among(f":labels{at}")
        clauses.append(
            f"""(source {among} OR id IN (SELECT shard_id FROM souls_shard_tags WHERE tag {among})
            OR id IN (SELECT rowid FROM souls_shards_fts(:word{at})))"""
        )
    if not names_a_label:
        return f"({_IN_TEXT})", params
    by_label = f"""SELECT id, 0 FROM souls_shards WHERE {" AND ".join(clauses)}
        AND id NOT IN (SELECT rowid FROM souls_shards_fts(:match))"""
    return f"({_IN_TEXT} UNION ALL {by_label})", params
