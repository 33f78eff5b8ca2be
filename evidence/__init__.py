"""What we can prove: reviews, controls, seals, packs and retention."""
