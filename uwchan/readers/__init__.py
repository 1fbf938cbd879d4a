"""Other people's formats in, plain arrays out."""
