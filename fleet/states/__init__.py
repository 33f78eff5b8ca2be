"""The signed desired state of each fleet."""
