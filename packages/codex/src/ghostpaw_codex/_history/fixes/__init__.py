"""Noticing failed commands that a changed command got past. `_lessons` makes fixes of them.

errors      an error without what differs from run to run; every failed command's hook imports it
changes     whether one command is a changed form of another, and what was changed
noticing    storing both for the commands that a look has read
"""
