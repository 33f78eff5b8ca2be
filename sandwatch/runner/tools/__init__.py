"""What can be called, and with what."""
