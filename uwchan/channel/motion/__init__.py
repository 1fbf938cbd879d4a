"""Channels whose ends and surface move."""
