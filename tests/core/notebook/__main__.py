from ghostpaw_core.cli import Cli
from tests.core import notebook

cli = Cli(notebook.PRODUCT)


@cli.app.command()
def add(title: str):
    """Add a note."""
    cli.exit_with_summary(cli.run_action(notebook.add, note={"title": title}))


cli.main()
