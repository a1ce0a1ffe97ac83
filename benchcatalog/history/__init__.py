"""The history of who changed what in the catalog."""
