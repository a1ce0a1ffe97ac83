"""The road from uploaded files to a stored, analysed run."""
