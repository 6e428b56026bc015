"""One folder for each kind of record, with its record, its SQL and its rules."""
