from tests.core.hooks.conftest import app  # noqa: F401
