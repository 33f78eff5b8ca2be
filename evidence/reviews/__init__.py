"""Reviews of the signals: weekly, on demand, and after each policy release."""
