"""Grids over latitude and longitude, cut along a line."""
