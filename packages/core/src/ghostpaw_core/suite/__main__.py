"""The start of the `ghostpaw` command."""

from ghostpaw_core.launch import tuned_process


def main() -> None:
    with tuned_process():
        from ghostpaw_core.suite.app import Suite

        Suite().main()


if __name__ == "__main__":
    main()
