import pytest

from tests.support import run_cli

IN_SHOP = {"GHOSTPAW_SCOPE": "shop"}


@pytest.mark.parametrize("product", ["codex", "questlog", "souls"])
def test_under_the_variable_alone_it_asks_and_writes_nothing(product):
    result = run_cli(product, "export", env=IN_SHOP)
    assert (result.returncode, result.stdout) == (3, "")
    assert "--scope shop" in result.stderr
    assert run_cli(product, "export", "--all", env=IN_SHOP).returncode == 0
    assert run_cli(product, "export", "--all", "--scope", "shop").returncode == 2


@pytest.mark.parametrize(
    ("product", "add", "formats"),
    [("codex", "remember", ["markdown"]), ("questlog", "add", ["markdown", "ical"])],
)
def test_only_all_writes_another_project(product, add, formats):
    run_cli(product, add, "Sell apples", "--scope", "shop")
    run_cli(product, add, "Audit the vault", "--scope", "bank")
    choices = [["--format", format] for format in formats]
    for choice in [["--scope", "shop"], *choices]:
        output = run_cli(product, "export", *choice, env=IN_SHOP).stdout
        assert "apples" in output
        assert "vault" not in output
    for choice in [[], *choices]:
        assert "vault" in run_cli(product, "export", "--all", *choice, env=IN_SHOP).stdout
