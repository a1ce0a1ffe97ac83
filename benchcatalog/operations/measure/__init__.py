"""`benchcatalog measure`: the command, and its dealings with the local catalog."""
