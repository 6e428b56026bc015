"""The SQL that finds shards by a query's words, in their text, tags or source."""

import sqlite3

from ghostpaw_core import limits, storage
from ghostpaw_core.text.words import STOP_WORDS, words

_TEXT_MATCHES_SQL = "SELECT rowid AS id, rank FROM souls_shards_fts(:match)"
_LABELS_SQL = "SELECT tag FROM souls_shard_tags UNION SELECT source FROM souls_shards"
# Each word costs a subquery. A longer query is taken for a quotation, and matches only the text.
_MAX_QUERY_WORDS = 12


def _match_expression(query: str) -> str:
    # To FTS5, an empty phrase matches nothing.
    return storage.match_all(limits.text(query, "query", limits.SENTENCE)) or '""'


def matching_shards_sql(db: sqlite3.Connection, query: str) -> tuple[str, dict[str, str]]:
    """A subquery for the `id` and `rank` of the shards that have every word, and its parameters.

    Those that need a tag or their source for a word rank last.
    """
    params = {"match": _match_expression(query)}
    text_only_sql = f"({_TEXT_MATCHES_SQL})"
    query_words = [word for word in query.split() if not STOP_WORDS.issuperset(words(word))]
    if len(query_words) > _MAX_QUERY_WORDS:
        return text_only_sql, params

    words_by_label = {label: set(words(label)) for label in storage.fetch_column(db, _LABELS_SQL)}
    conditions = []
    names_a_label = False
    for index, query_word in enumerate(query_words):
        labels = _labels_containing(query_word, words_by_label)
        if labels:
            names_a_label = True
        params[f"word{index}"] = _match_expression(query_word)
        params[f"labels{index}"] = storage.json_list(labels)
        conditions.append(_word_condition(index))
    if not names_a_label:
        return text_only_sql, params

    label_matches_sql = f"""SELECT id, 0 FROM souls_shards WHERE {" AND ".join(conditions)}
        AND id NOT IN (SELECT rowid FROM souls_shards_fts(:match))"""
    return f"({_TEXT_MATCHES_SQL} UNION ALL {label_matches_sql})", params


def _labels_containing(query_word: str, words_by_label: dict[str, set[str]]) -> list[str]:
    """The tags and sources that have every part of a word such as `code-review`."""
    parts = words(query_word)
    return [label for label, label_words in words_by_label.items() if label_words.issuperset(parts)]


def _word_condition(index: int) -> str:
    """SQL for: the query's word at `index` is in the shard's source, tags or text."""
    in_labels = storage.in_json_list(f":labels{index}")
    return f"""(source {in_labels}
        OR id IN (SELECT shard_id FROM souls_shard_tags WHERE tag {in_labels})
        OR id IN (SELECT rowid FROM souls_shards_fts(:word{index})))"""
