"""The kernel that the LMS, KRSL and error-entropy families share."""
