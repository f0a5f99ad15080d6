"""What a header may promise. Readers check before they allocate, and raise `ValueError` with the cause."""

MAX_SPLATS = 100_000_000
_ALWAYS_ALLOWED = 500_000
_LEAST_BYTES = 2  # the best encoders spend about ten on a splat


def check_count(count: int, stored_bytes: int) -> None:
    if count <= 0:
        raise ValueError("it holds no splats")
    if count > MAX_SPLATS:
        raise ValueError(f"it promises {count:,} splats, over the limit of {MAX_SPLATS:,}")
    if count > max(_ALWAYS_ALLOWED, stored_bytes // _LEAST_BYTES):
        raise ValueError(f"it promises {count:,} splats in only {stored_bytes:,} bytes")
