"""The demo: invented drives and their fio files."""
