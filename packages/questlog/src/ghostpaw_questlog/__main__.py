"""The `ghostpaw-questlog` command."""

from ghostpaw_core.launch import launch


def main() -> None:
    launch("ghostpaw_questlog._cli", "ghostpaw_questlog._hooks")


if __name__ == "__main__":
    main()
