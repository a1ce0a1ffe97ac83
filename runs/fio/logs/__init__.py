"""The parser of fio's logs: rows, summed into bins of time."""
