"""The compiled parts of DSKF, which docs/dskf.md derives."""
