"""The builders, each of which turns measurements or prices into a `Chart`."""
