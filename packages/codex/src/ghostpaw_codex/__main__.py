"""The `ghostpaw-codex` command."""


def main() -> None:
    from ghostpaw_codex.commands import cli

    cli.main()


if __name__ == "__main__":
    main()
