"""Render the responses of athletes around that of their squad."""
