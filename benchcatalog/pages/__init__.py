"""The catalog's pages for readers."""
