"""The catalog's REST API, and the routes that workers call."""
