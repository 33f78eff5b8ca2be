"""When each domain was first reached, for each tenant."""
