"""The owner's voice: the site's name, its about page, and articles."""
