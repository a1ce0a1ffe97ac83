"""Our rules: which figures count, and what they make a drive good for."""
