"""The parser of fio's normal text output. `report` is the way in."""
