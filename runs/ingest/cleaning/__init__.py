"""The public copy of a visitor's files. It knows nothing of Django."""
