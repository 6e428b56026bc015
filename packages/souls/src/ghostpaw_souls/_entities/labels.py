"""The form in which names, sources and tags are compared."""

import unicodedata


def fold_label(label: str) -> str:
    """Names, sources and tags are the same whatever their letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def fold_tag(tag: str) -> str:
    """`#Jargon` is the tag `jargon`. A tag of nothing but `#` stays."""
    folded = fold_label(tag)
    return folded.lstrip("# ") or folded
