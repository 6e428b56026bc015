"""The `ghostpaw-codex` command."""

from ghostpaw_core.launch import launch

# The hooks around each shell command. `ghostpaw hook` looks here too.
SHELL_HOOKS = {
    "command": "ghostpaw_codex._lessons.guard_hook",
    "failure": "ghostpaw_codex._lessons.fix_hooks",
}


def main() -> None:
    launch("ghostpaw_codex._cli", "ghostpaw_codex._hooks", **SHELL_HOOKS)


if __name__ == "__main__":
    main()
