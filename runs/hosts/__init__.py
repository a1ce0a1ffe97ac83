"""Orders to test hosts, and the reports and results that come back."""
