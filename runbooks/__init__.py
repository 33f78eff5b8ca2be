"""How we respond: alerts and the notifications that carry them."""
