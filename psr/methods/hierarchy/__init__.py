"""A hierarchical model of the athletes' responses to training, around that of their squad."""
