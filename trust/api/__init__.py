"""What all REST routes share: authentication, errors and paging."""
