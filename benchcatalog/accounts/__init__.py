"""Maintainers, their invitations and their tokens."""
