"""Rays, from Bellhop through arlpy."""
