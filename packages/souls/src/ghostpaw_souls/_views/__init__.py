"""The reads that span entities: search, a soul's profile and its evidence report."""
