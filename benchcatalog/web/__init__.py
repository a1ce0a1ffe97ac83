"""What all views share: middleware, errors, permissions and rendering."""
