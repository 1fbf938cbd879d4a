"""The files of the field's replay tools. Each format's module reads it and writes it."""
