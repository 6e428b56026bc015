"""The `ghostpaw-questlog` command."""

from ghostpaw_core.launch import launch


def main() -> None:
    launch("ghostpaw_questlog.commands")


if __name__ == "__main__":
    main()
