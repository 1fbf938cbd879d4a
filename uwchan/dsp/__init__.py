"""Signal processing that knows nothing of oceans: plain arrays in, plain arrays out."""
