"""Conversion of histories to the tidy tables from which figures and claims are computed."""
