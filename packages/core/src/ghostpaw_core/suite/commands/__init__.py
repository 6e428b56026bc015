"""The subcommands of `ghostpaw`, one module each."""
