"""Runs the detectors, and says what each can see."""
