"""Other programs' files. Readers make `Draft`s for `saving`; writers draw on `contents`."""
