"""Drives and prices to and from CSV and XLSX."""
