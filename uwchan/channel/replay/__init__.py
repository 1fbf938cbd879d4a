"""Sending a user's own waveform through a channel."""
