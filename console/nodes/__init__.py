"""What lets several machines be one install."""
