import pytest

import ghostpaw_souls


@pytest.fixture
def load(db, tmp_path):
    """Import text, or bytes, from a file."""

    def load(content, name="SOUL.md", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ghostpaw_souls.import_file(db, tmp_path / name, **options)

    return load
