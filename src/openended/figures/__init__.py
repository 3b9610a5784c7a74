"""Rendering of tables as the figures and videos of both papers, and the HTML report."""
