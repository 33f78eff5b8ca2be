"""HTTP without Django: the handlers routed ahead of it, and the one door to the outside."""
