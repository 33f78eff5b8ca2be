"""What the fleet is doing: denials, egress, secrets, tools, events and runners."""
