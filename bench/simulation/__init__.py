"""A seeded fleet with a daily rhythm, harmless bursts and scripted incidents."""
