"""Past conversations, read from the clients' transcripts into a file of their own.

    schema, file, keys      the tables, opening them, and what stands for a name that isn't stored
    turn, queries           the records, and reading them
    places, placing         which project a conversation is in, and how its folder decides that
    coverage, switching     what the user lets be read, and changing that
    update                  one look at the transcripts; a reader starts at its `open_updated`
    file_reading            one file of a look: `drafts` makes turns of its steps, `storing` saves
                            those, and `bookmarks` has how far it is read
    prompt_log              which lines of a client's log of prompts fill a gap
    erasure, status         forgetting and expiry; counts, and whether the readers still work
    forget_preview          what forgetting would erase, and forgetting just that
    turn_beliefs            a belief that is made from a turn, and finding that turn again
    background, upkeep      starting `worker`, which looks from a process of its own
    search/                 finding turns, with `vectors`; `recent_files` spares a server the look
    recap_hooks             what the person typed, after a compaction: `recap` reads it, and
                            `recap_text` fits it
    fixes, lesson_tables    failures and their retries, noted after each look; the lessons' tables
    example                 the demo's file, which takes invented steps and reads no transcript
    offer                   the brief's one offer

Hooks import `file`, `background`, `offer` and `recap_hooks`, so those must import nothing slow.
"""
