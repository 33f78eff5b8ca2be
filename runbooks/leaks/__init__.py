"""Alerts for leaked credentials, which follow the register."""
