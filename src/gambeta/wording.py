"""Figures in words, alike in the terminal, in exports and on pages."""


def percent(share: float) -> str:
    """A share that reads as 0% or 100% only if it is exactly that."""
    if share in (0, 1):
        return f"{share:z.0%}"
    for decimals in (1, 2, 3, 4):
        written = f"{share:z,.{decimals}%}"
        if float(written[:-1].replace(",", "")) not in (0, 100):
            break
    return written.replace("-", "−")


def counted(count: int, noun: str) -> str:
    """Such as "1 state" or "3,000 episodes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
