"""Checkpoints that leave the database, where its owner can no longer change them."""
