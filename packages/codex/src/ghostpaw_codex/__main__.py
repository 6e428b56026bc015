"""The `ghostpaw-codex` command."""

from ghostpaw_core.launch import launch


def main() -> None:
    launch(
        "ghostpaw_codex._cli",
        "ghostpaw_codex._hooks",
        command="ghostpaw_codex._lessons.guard_hook",
        failure="ghostpaw_codex._lessons.fix_hooks",
    )


if __name__ == "__main__":
    main()
