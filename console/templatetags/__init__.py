"""The components and formats that templates load."""
