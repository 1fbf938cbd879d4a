"""The kernel of RSKF. docs/rskf.md derives it."""
