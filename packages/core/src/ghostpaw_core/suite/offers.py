"""Gathering the products' offers for `init`, and running those that the user accepts."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import closing
from typing import NamedTuple

from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.offers import Offer
from ghostpaw_core.projects import scope
from ghostpaw_core.storage.connection import MEMORY, database_path


class ProductOffer(NamedTuple):
    product: Product
    offer: Offer

    def format_commands(self) -> str:
        lines = [[self.product.command, *words] for words in self._list_arguments()]
        return ", then ".join(f"`{shlex.join(line)}`" for line in lines)

    def run_in_terminal(self) -> bool:
        """The commands show their own progress, and may ask their own questions."""
        return all(subprocess.call(line) == 0 for line in self._list_command_lines())

    def run_quietly(self) -> tuple[str, str]:
        """The last command's outcome, and what they all said."""
        outcome = "no_op"
        summaries = []
        for line in self._list_command_lines():
            process = subprocess.run(
                [*line, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
            )
            if not process.stdout:
                return "error", "It ended without a reply."
            reply = json.loads(process.stdout)
            outcome = reply["outcome"]
            summaries += [reply["summary"], *(one["message"] for one in reply.get("warnings", []))]
            if process.returncode:
                break
        return outcome, " ".join(summaries)

    def _list_arguments(self) -> list[list[str]]:
        return [[*words, "--scope", os.environ[scope.VARIABLE]] for words in self.offer.commands]

    def _list_command_lines(self) -> list[list[str]]:
        # Without -P, a folder of that name in the user's project would be run.
        program = [sys.executable, "-P", "-m", f"ghostpaw_{self.product.name}"]
        return [[*program, *words] for words in self._list_arguments()]


def list_offers(products: list[Product]) -> list[ProductOffer]:
    offers = []
    for product in products:
        if product.offers is None:
            continue
        # Looking must not make the file.
        path = None if database_path(product.name).exists() else MEMORY
        with closing(product.connect(path)) as db:
            # New records would leave with the next sync.
            is_synced = bool(product.sync and product.sync.list_places(db))
            for offer in product.offers(db):
                is_local = offer.is_local and not is_synced
                offers.append(ProductOffer(product, offer._replace(is_local=is_local)))
    return offers


def list_findings(products: list[Product]) -> list[str]:
    findings: list[str] = []
    for product in products:
        if product.findings and database_path(product.name).exists():
            with closing(product.connect()) as db:
                findings += product.findings(db)
    return findings
