"""The maintainers' desk."""
