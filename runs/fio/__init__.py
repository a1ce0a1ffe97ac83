"""fio's files, read into plain dataclasses. `reader.read_fio` is the way in."""
