"""What a trial sends, and the noise that it adds."""
