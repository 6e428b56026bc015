"""The commands for people. Core adds those for agents and for the data."""

from ghostpaw_core.cli import Cli
from ghostpaw_questlog._cli import left_off, planning, viewing, working
from ghostpaw_questlog._product import PRODUCT

cli = Cli(PRODUCT)

for group in (planning, viewing, working, left_off):
    group.register(cli)
