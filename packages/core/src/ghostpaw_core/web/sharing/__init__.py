"""Who gets a record, and what a team would get of it."""
