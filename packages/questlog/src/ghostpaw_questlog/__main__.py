"""The `ghostpaw-questlog` command."""


def main() -> None:
    from ghostpaw_questlog.commands import cli

    cli.main()


if __name__ == "__main__":
    main()
