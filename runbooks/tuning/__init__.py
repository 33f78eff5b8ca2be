"""What people change about detection: thresholds and rules of their own, with previews."""
