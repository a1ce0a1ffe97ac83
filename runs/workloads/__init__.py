"""The tests: their steps, and which of them a measurement is."""
