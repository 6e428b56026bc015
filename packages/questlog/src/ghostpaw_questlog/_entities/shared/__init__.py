"""What the entities share: table access, checks, times, tags, reminders and filters."""
