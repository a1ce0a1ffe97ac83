"""One zip of the database and the raw files, which either database and later releases load."""
