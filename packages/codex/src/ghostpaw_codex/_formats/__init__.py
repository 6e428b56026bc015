"""The formats of other programs: each is read as claims, which `intake` stores."""
