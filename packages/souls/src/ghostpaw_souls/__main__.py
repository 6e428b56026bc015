"""The `ghostpaw-souls` command."""


def main() -> None:
    from ghostpaw_souls.commands import cli

    cli.main()


if __name__ == "__main__":
    main()
