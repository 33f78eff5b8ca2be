"""Telling people: channels, and the outbox from which they are served."""
