"""A soul as it is and was: its record, traits, levels, versions and prompt."""
