"""Which drive a name means. Only `search` needs Django."""
