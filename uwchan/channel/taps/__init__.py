"""From paths or modes to taps."""
