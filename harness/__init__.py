"""Leak-free comparisons of resamplers, class weights and models on imbalanced data."""

__version__ = "0.1.0"
