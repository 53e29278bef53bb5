"""Resamplers and models: the built-in names, and building them from a spec."""
