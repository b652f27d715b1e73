"""Projections and proposals of training plans."""
