"""The worker's side of its dealings with the site."""
