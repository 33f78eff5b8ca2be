"""Where Django finds this package's models."""
