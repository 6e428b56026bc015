"""Repeatables: work that recurs by an RFC 5545 rule, and spawns quests."""
