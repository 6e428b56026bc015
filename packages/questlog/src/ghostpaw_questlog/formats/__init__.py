"""Other programs' files. Readers make `Draft`s for `saving`; writers get them from `outgoing`."""
