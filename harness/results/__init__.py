"""Stored predictions, their scores and the results folder."""
