"""Readers of watch and bike-computer files. Each format gives the same `Activity`."""
