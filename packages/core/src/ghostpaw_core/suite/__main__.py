"""The start of the `ghostpaw` command."""

import sys

from ghostpaw_core.launch import asks_for_hook, tuned_process


def main() -> None:
    with tuned_process():
        if asks_for_hook(sys.argv[1:]):
            from ghostpaw_core.suite.hooks import run_hook_command

            run_hook_command(sys.argv[1:])
        else:
            from ghostpaw_core.suite.app import Suite

            Suite().main()


if __name__ == "__main__":
    main()
