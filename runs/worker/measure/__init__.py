"""What `benchcatalog measure` does beside the disk. None of it needs a catalog."""
