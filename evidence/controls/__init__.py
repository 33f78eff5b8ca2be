"""The controls register: each boundary, who owns it, and the evidence that it holds."""
