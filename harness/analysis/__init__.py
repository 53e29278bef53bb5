"""What the scores mean: statistics, the verdict and regression checks."""
