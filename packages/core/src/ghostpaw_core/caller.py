"""Who makes a call. Each adapter passes this on to the tool, the hook or the brief."""

from enum import Enum


class Caller(Enum):
    # An agent that runs one command, or a program that uses the library.
    COMMAND = "command"
    # An agent that works through this MCP server, which lasts as long as that agent does.
    SERVER = "server"
    # A person, who is not one of the agents that work in the current folder.
    PERSON = "person"
