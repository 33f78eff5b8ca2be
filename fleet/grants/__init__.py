"""Break-glass: wider rights for a short time, with a full record."""
