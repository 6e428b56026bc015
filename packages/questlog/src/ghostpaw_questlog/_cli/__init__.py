"""The commands for people. Core adds those for agents and for the data."""

from ghostpaw_core.cli import Cli
from ghostpaw_questlog._cli import planning, viewing, working
from ghostpaw_questlog._product import PRODUCT

cli = Cli(PRODUCT)

for group in (planning, viewing, working):
    group.register(cli)
