"""The Fitness-Fatigue model (Knobbe et al., sections 3.2 and 5.2): fits and forecasts."""
