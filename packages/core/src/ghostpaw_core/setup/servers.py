"""What a client is connected to: one product's server, or the one for all of them."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.product.declaration import Product
from ghostpaw_core.settings import variable_name
from ghostpaw_core.settings.forwarded import SERVER_VARIABLES


class Server(NamedTuple):
    # Its command, which is also its key in a client's settings.
    command: str
    module: str
    products: Sequence[Product]

    @classmethod
    def for_product(cls, product: Product) -> "Server":
        return cls(product.command, f"ghostpaw_{product.name}", [product])

    @classmethod
    def for_all(cls, products: Sequence[Product]) -> "Server":
        return cls("ghostpaw", "ghostpaw_core.suite", products)

    @property
    def db_variables(self) -> list[str]:
        return [variable_name(f"{product.name}_db") for product in self.products]

    @property
    def variables(self) -> list[str]:
        return [*SERVER_VARIABLES, *self.db_variables]

    @property
    def hook_kinds(self) -> list[str]:
        kinds = ["start"]
        for product in self.products:
            if product.hooks:
                kinds.extend(product.hooks.handlers)
        return [*dict.fromkeys(kinds), "compact"]

    def find_program(self, *, is_for_project: bool) -> list[str]:
        """The words that start it.

        They give this installation's path, as a client's PATH may lack it. A project's settings
        are shared with a team, so they get the command's name alone.
        """
        if is_for_project and shutil.which(self.command):
            return [self.command]
        if script := shutil.which(self.command, path=Path(sys.executable).parent):
            return [script]
        return [sys.executable, "-m", self.module]
