"""Detectors: windows and state in, findings out. They write nothing and import no Django."""
