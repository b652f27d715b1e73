"""Connectors fetch what has changed at a source, as files for the ordinary load."""
