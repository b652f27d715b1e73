"""Triathlon splits for a target time (Fister et al.). Arrays have a column for each of LEGS."""

LEGS = ("swim", "t1", "bike", "t2", "run")
