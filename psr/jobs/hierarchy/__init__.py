"""Estimate athletes' responses to training with the data of their squad."""
