"""Restrictions that a responder sets and lifts in one click."""
