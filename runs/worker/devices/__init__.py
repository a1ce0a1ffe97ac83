"""This machine's disks and test files, and the guards before any write."""
