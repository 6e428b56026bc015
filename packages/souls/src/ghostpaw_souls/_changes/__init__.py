"""The writes that span entities. Each is one transaction."""
