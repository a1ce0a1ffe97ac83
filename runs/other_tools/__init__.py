"""Other tools' results, read into the same recordings as fio's. `reader` is the way in."""
