"""What runners may do: bundles, deploys, approvals, toggles and break-glass."""
