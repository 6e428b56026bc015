"""Lessons: what history suggests keeping, until the user accepts or drops it.

    lesson                  the record, and what a kind of lesson supplies for it
    entries                 a lesson's id and the decision on it, in history's file
    kinds                   the list of kinds
    listing, settling       reading lessons; accepting and dropping one

A new kind is one module, named in `kinds`, that gives `Evidence`. It keeps its text in a table of
`_history/lesson_tables` whose rows go with their turn, under an id from `ensure_lesson_row`.
"""
