"""Articles, the about page and the feed."""
