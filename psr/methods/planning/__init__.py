"""Training plans in the session types and weekly rhythm of an athlete's own log."""
