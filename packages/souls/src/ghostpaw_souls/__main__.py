"""The `ghostpaw-souls` command."""

from ghostpaw_core.launch import launch


def main() -> None:
    launch("ghostpaw_souls._cli", "ghostpaw_souls._hooks")


if __name__ == "__main__":
    main()
