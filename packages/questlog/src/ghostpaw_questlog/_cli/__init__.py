"""The commands for people. Core adds those for agents and for the data."""

from ghostpaw_core.cli import Cli
from ghostpaw_questlog._cli import (
    left_off,
    plan_commands,
    privacy_commands,
    view_commands,
    work_commands,
)
from ghostpaw_questlog._product import PRODUCT

cli = Cli(PRODUCT)

for group in (plan_commands, view_commands, work_commands, privacy_commands, left_off):
    group.register(cli)
