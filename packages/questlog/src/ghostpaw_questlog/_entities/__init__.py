"""The entities, each with its record, its SQL and its rules.

An entity imports only those before it: shared, claims and rewards, quests, questlines and
repeatables, rumors.
"""
