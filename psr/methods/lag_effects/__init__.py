"""Distributed-lag models: outcomes as a smooth weighting of the training on earlier days."""
