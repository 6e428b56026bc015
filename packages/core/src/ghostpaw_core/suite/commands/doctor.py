"""`ghostpaw doctor`."""

from typing import Annotated

import typer

from ghostpaw_core.cli import data_commands
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.replies import exit_with_replies, run_for_each


def add_command(suite: Suite) -> None:
    suite.add_command("doctor", bind(run_doctor, suite), data_commands.PANEL)


def run_doctor(
    suite: Suite,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Make the indexes and other derived data anew.")
    ] = False,
) -> None:
    """Check every database, its search index, the model and the clients."""

    def check_product(cli: Runner) -> None:
        if transfer := cli.product.transfer:
            data_commands.run_doctor(cli, transfer, rebuild)

    exit_with_replies(suite, run_for_each(suite, suite.products, check_product))
