def counted(count: float, one: str, several: str = "") -> str:
    """Such as "1 call" or "2,000 calls". Give `several` where an s would not do."""
    return f"{count:,.0f} {one if round(count) == 1 else several or one + 's'}"
