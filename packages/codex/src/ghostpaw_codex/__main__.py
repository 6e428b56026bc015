"""The `ghostpaw-codex` command."""

from ghostpaw_core.launch import launch


def main() -> None:
    launch("ghostpaw_codex._cli")


if __name__ == "__main__":
    main()
