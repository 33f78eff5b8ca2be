"""What each detector can see, and its settings."""
