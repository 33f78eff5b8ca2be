"""What runners may do: toggles, the signed desired state and its delivery."""
