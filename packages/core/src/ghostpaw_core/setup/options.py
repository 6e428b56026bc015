"""The file and the project that a server's entry names. Its hooks must use the same."""

import os
from pathlib import Path

from ghostpaw_core.clients import Fields, SetupClient
from ghostpaw_core.projects import scope
from ghostpaw_core.setup.servers import Server

# The values of `--db` and `--scope`, by those names.
Options = dict[str, str]


def resolve_given_options(db_path: str | None, scope_flag: str | None) -> Options:
    """The client runs in other folders than this command, so paths are made absolute."""
    options = {}
    if scope_flag:
        options["--scope"] = scope_flag
        if scope_flag.startswith(("./", "../", "~")) or scope_flag == "..":
            options["--scope"] = str(Path(scope_flag).expanduser().resolve())
    if db_path:
        options["--db"] = str(Path(db_path).expanduser().absolute())
    return options


def read_argument_options(arguments: list[str]) -> Options:
    options = {}
    remaining = iter(arguments)
    for argument in remaining:
        name, equals_sign, value = argument.partition("=")
        if name not in ("--db", "--scope"):
            continue
        if not equals_sign:
            value = next(remaining, "")
        if value:
            options[name] = value
    return options


def drop_options(arguments: list[str]) -> list[str]:
    """The arguments other than `--db`, `--scope` and their values."""
    others = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals_sign, _ = argument.partition("=")
        if name not in ("--db", "--scope"):
            others.append(argument)
        elif not equals_sign:
            next(remaining, "")
    return others


def read_variable_options(entry: Fields, server: Server) -> Options:
    """What the entry's `env` sets. A variable that it only passes on reaches the hooks anyway."""
    variables = {"--scope": scope.VARIABLE}
    if len(server.products) == 1:
        variables["--db"] = server.db_variables[0]
    options = {}
    for name, variable in variables.items():
        value = (entry.get("env") or {}).get(variable)
        if value and value not in (f"${variable}", f"${{{variable}}}", f"${{env:{variable}}}"):
            options[name] = value
    return options


def translate_for_hooks(options: Options, entry: Fields, client: SetupClient) -> Options:
    """A client fills in the placeholders of a server's entry, but not those of a hook."""
    translated = {}
    for name, value in options.items():
        text = value.replace(client.project_argument, ".").replace("${userHome}", "~")
        text = os.path.expandvars(text.replace("${env:", "${"))
        if entry.get("cwd") and (name == "--db" or text.startswith(".")):
            text = str(Path(entry["cwd"], Path(text).expanduser()))
        # A hook finds the current project by itself, also from a subfolder.
        if (name, text) != ("--scope", "."):
            translated[name] = text
    return translated


def list_option_words(options: Options) -> list[str]:
    words = []
    for name in ("--scope", "--db"):
        if name in options:
            words += [name, options[name]]
    return words
