"""Visitors' checks: private results, which they may offer to the catalog."""
