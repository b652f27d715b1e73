"""Configure sync sources, and load what their connectors fetch."""
