"""The `check` command, with which an owner measures a drive through a test file."""
