"""A tree of many drives' results, stored as a run for each drive and test."""
