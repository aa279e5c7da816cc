"""How often one token, or one client without a token, may call."""

import math
import time

from camayoc._base.errors import RateLimitError

_CALLERS_KEPT = 10_000


class Rates:
    """Each caller has a bucket that holds a minute's requests and refills evenly. For one thread only."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str) -> None:
        if not self._per_minute:
            return
        now, per_second = time.monotonic(), self._per_minute / 60
        left, then = self._buckets.pop(caller, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * per_second)
        self._buckets[caller] = left - (left >= 1), now
        if len(self._buckets) > _CALLERS_KEPT:
            del self._buckets[next(iter(self._buckets))]
        if left < 1:
            wait = math.ceil((1 - left) / per_second)
            raise RateLimitError(
                f"This is past the {self._per_minute:,} requests a minute that [serve] requests_per_minute "
                f"allows. Try again in {wait} s.",
                wait,
            )
