from tests.core.hooks.conftest import app, worktree  # noqa: F401
