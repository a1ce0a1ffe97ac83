"""A report and its logs, joined into one recording for each reporting group."""
