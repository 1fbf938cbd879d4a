"""Tables in text files, from instruments, spreadsheets and keyboards."""
