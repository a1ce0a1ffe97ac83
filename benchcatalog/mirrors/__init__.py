"""What a copy of the catalog needs: the feed of changes, and one download of it all."""
