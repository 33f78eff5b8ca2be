"""What counts as a secret. Each module holds the rules for one class of leak."""
