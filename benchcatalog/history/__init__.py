"""The history of who changed which run or price."""
