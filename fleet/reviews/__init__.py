"""What one person widened alone, until a second has looked at it."""
