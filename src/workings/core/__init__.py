"""Frozen records, events and the fold. Nothing here touches a file or a clock."""
