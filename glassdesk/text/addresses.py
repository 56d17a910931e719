"""Splits mail addresses that were typed on one line."""


def split_addresses(line: str) -> list[str]:
    """Returns the addresses that commas or semicolons separate. A line that holds anything else stays whole."""
    parts = [line]
    for separator in ",;，；、":
        parts = [piece.strip() for part in parts for piece in part.split(separator) if piece.strip()]
    are_addresses = all(part.count("@") == 1 and len(part.split()) == 1 for part in parts)
    return parts if parts and are_addresses else [line]
