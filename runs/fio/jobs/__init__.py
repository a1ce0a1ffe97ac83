"""What fio's jobs were asked to do, what they really did, and on which drive."""
