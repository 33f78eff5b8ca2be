"""Who takes part in the control protocol, and what each has confirmed."""
