"""What the papers printed, beside what their experiments give."""
