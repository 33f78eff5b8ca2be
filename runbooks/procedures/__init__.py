"""Runbooks: what to do about an alert, and the record of what was done."""
