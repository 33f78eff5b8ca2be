"""What can be proved: the audit log."""
