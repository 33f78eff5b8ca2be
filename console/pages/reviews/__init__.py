"""Reviews, and the controls register."""
