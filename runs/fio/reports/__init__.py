"""The parsers of fio's reports: JSON, terse and text."""
