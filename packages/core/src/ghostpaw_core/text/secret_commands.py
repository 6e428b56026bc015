"""Where programs take a password on their command line."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class _Syntax(NamedTuple):
    # A text without any of these words can't match, and so needn't compile the patterns.
    hints: str
    program: str
    # What stands before the password, after the program's name.
    option: str


# The user in `-u user:password`, with any quote that opens before it.
_USER = r"""["']?[^\s:%,"']{0,100}"""
_SYNTAXES = (
    # After `-p` and a space comes the database's name.
    _Syntax("mysql mariadb", r"(?:mysql|mariadb)[a-z_-]{0,12}", r"\s-p"),
    _Syntax("7z rar", r"7z[az]?|(?:un)?rar", r"\s-p"),
    _Syntax("curl", "curl", rf"\s(?:-[a-zA-Z]{{0,6}}[uU] *|--(?:proxy-)?user[ =]+){_USER}:"),
    _Syntax("-a", "https?|xh", rf"\s(?:-a +|--auth[ =]+){_USER}:"),
    _Syntax("lftp", "lftp", rf"\s-u +{_USER},"),
    _Syntax("smb rpcclient", "smbclient|rpcclient", rf"\s(?:-U *|--user[ =]+){_USER}%"),
    # A later `-p` is the port of the command that it runs.
    _Syntax("sshpass", "sshpass", r"^(?: +-v)? +-p *"),
    _Syntax("mongo", "mongo(?:sh|dump|restore|export|import)?", r"\s(?:-p|--password) +"),
    _Syntax(
        "login",
        "(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login",
        r"\s(?:-p|--password) +",
    ),
    _Syntax("-cli", "(?:redis|valkey)-cli", r"\s(?:-a|--pass) +"),
    _Syntax("ldap", "ldap(?:search|add|modify|delete|whoami|passwd)", r"\s-w *"),
    _Syntax(
        "sqlcmd bcp zip mosquitto ipmitool",
        "sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool",
        r"\s-P *",
    ),
    _Syntax("wget", "wget", r"\s--(?:http-|ftp-|proxy-)?password +"),
    _Syntax("gpg", "gpg2?", r"\s--passphrase +"),
    _Syntax("openssl", "openssl", r"""\s["']?pass:"""),
    _Syntax("keytool jarsigner", "keytool|jarsigner", r"\s-(?:src|dest)?(?:store|key)pass +"),
    _Syntax("htpasswd", "htpasswd", r"^ +-(?=\w{0,5}b)(?:\w{0,5}n\w{0,5}|\w{1,6} +\S+) +\S+ +"),
    _Syntax("sqlplus", "sqlplus", r"^(?: +-\w+)? +\w+/"),
)
_HINTS = [(hint, syntax) for syntax in _SYNTAXES for hint in syntax.hints.split()]
# A program's name is no part of a longer name or of a path, unless that is a folder of programs.
_PROGRAM_START = r"(?:(?<![\w./-])|(?<=bin/))"
# The arguments end with the line, unless it is continued, or where another command starts.
_ARGUMENTS = r"""(?:\.exe)?(?P<arguments>[ ](?:
    "[^"]{0,2000}" | '[^']{0,2000}' | \\\r?\n | (?![ ]&&|[ ]\||;[ ])[^\n`] )*+)"""
_VALUE = r"""(?P<quote>["'])?(?P<secret>(?(quote)[^"'\n]{1,200}|[^\s"'`-][^\s"'`]{0,200}))"""
# As in `echo SECRET | docker login --password-stdin` and `echo user:SECRET | chpasswd`.
_PIPED_PASSWORD = r"""(?x)\becho\ (?:-n\ )?["']?(?:[\w.-]{1,40}:)?(?P<secret>[^\s"'`]{1,200})["']?
    \ ?\|\ ?(?:sudo\ -S|(?:sudo\ )?chpasswd|[^\n|]{0,200}--password-stdin)"""
# As in `docker run --name mongo -p 27017:27017`.
_PORT_MAPPING = r"[\d.]+(?::\d+){1,2}(?:/\w+)?"


def find_password_arguments(text: str) -> Iterator[tuple[int, int]]:
    """Where each argument that stands for a password starts and ends. It may be a placeholder."""
    if "echo " in text and "|" in text:
        for match in re.finditer(_PIPED_PASSWORD, text):
            yield match.span("secret")
    if " -" not in text and "sqlplus" not in text:
        return
    for syntax in {syntax for hint, syntax in _HINTS if hint in text}:
        yield from _find_in_commands(syntax, text)


def _find_in_commands(syntax: _Syntax, text: str) -> Iterator[tuple[int, int]]:
    for command in re.finditer(f"{_PROGRAM_START}(?:{syntax.program})(?x:{_ARGUMENTS})", text):
        for match in re.finditer(syntax.option + _VALUE, command["arguments"]):
            value = match["secret"]
            if not match["quote"]:
                value = value.rstrip(".,;)")
            if not re.fullmatch(_PORT_MAPPING, value):
                start = command.start("arguments") + match.start("secret")
                yield start, start + len(value)
