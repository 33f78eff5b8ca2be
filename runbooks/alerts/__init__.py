"""Alerts: one for each incident, with a timeline of what people and machines did."""
