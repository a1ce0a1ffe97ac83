"""Figures from recordings. `measure` and `findings` are the ways in."""
