"""The hooks of all installed products. This imports as little as a product's own `hook`."""

from collections.abc import Sequence
from importlib import import_module

from ghostpaw_core.hooks import command
from ghostpaw_core.hooks.context import Hooks
from ghostpaw_core.suite import NAME
from ghostpaw_core.suite.installed import find_products

# These come with every shell command, so only a product that lists them in `SHELL_HOOKS` is asked.
_SHELL_KINDS = ("command", "failure")
_KINDS_FOR_EVERY_PRODUCT = ("start", "compact")


def run_hook_command(args: Sequence[str]) -> None:
    command.main(load_hooks, args, NAME)


def load_hooks(kind: str) -> list[Hooks]:
    """The hooks of the products that have something to do at this kind of event."""
    if kind in _SHELL_KINDS:
        return _load_shell_hooks(kind)
    all_hooks: list[Hooks] = [product.import_layer("_hooks").HOOKS for product in find_products()]
    if kind in (*_KINDS_FOR_EVERY_PRODUCT, "explain"):
        return all_hooks
    return [hooks for hooks in all_hooks if kind in hooks.handlers]


def _load_shell_hooks(kind: str) -> list[Hooks]:
    all_hooks = []
    for product in find_products():
        modules = getattr(product.import_layer("__main__"), "SHELL_HOOKS", {})
        if kind in modules:
            all_hooks.append(import_module(modules[kind]).HOOKS)
    return all_hooks
