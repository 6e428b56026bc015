"""Lessons: what history suggests keeping, until the user accepts or drops it.

    lesson                  the record, and what a kind of lesson supplies for it
    entries                 a lesson's id and the decision on it, in history's file
    kinds                   the list of kinds
    listing, settling       reading lessons; accepting and dropping one
    undoing, belief_keys    undoing that; telling whether its belief has changed since
    fixes, fix_patterns     the kind `fix`, with its counts; what its cases have in common
    fix_wording             the sentences about a fix
    fix_hooks, fix_telling  telling a fix unasked: the part that hooks import, and the rest
    guard_hook              stopping a command that a belief guards
    learning                the kind `proposal`, and the digests that a model draws it from

A new kind is one module, named in `kinds`, that gives `Evidence`. It keeps its text in a table of
`_history/lesson_tables` whose rows go with their turn, under an id from `ensure_lesson_row`.
"""
