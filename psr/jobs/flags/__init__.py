"""Flags: the signals that are unusual for an athlete on one morning."""
