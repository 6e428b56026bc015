"""The `ghostpaw` command, over whichever products are installed."""

NAME = "ghostpaw"
