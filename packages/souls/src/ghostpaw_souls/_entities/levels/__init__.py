"""Level-ups: their record, and the plans for them."""
