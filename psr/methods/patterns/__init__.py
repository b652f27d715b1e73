"""Sequential patterns in recorded sessions, and their trends (Hrovat et al.)."""
