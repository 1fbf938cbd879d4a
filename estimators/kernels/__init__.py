"""Compiled code: a folder for each kernel, and here what they share."""
