"""One zip of the database, raw files and photos, which either database and later releases load."""
