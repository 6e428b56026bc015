import pytest

from tests.reliability.support import SUBJECTS


@pytest.fixture(params=SUBJECTS)
def subject(request):
    return SUBJECTS[request.param]


@pytest.fixture
def path(subject, tmp_path):
    """The subject's default file."""
    return tmp_path / f"{subject.name}.db"
