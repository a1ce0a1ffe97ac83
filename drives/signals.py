"""Tells the apps above this one about writes that Django's own signals miss."""

from django.dispatch import Signal

# Sent inside the transaction, with `drive_ids`, after drives or prices are written in bulk.
drives_changed = Signal()
# Sent likewise, with those `records`, and `before`: the ones that were stored already, by id.
saved_in_bulk = Signal()
