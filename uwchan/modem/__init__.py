"""A single-carrier receiver and its measures, on plain arrays. docs/modem.md gives the method."""
