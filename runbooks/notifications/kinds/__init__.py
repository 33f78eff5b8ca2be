"""A module for each kind of channel. Each makes one attempt; the outbox does the retrying."""
