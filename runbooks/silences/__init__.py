"""Silences: for a time, alerts of one signal open without anyone being told."""
