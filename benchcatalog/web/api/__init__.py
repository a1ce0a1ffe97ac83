"""The base classes of the REST API."""
