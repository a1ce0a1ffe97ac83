"""Charts: builders turn data into one description, and renderers draw that."""
