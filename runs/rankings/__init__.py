"""Standings, and the lists and comparisons that are made from them."""
