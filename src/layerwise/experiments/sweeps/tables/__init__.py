"""This experiment's figures and tables."""
