"""What runs beside a drive: a test host's worker, and the `check` command."""
