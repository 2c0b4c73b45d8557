"""A token bucket for each key."""

import time
from dataclasses import dataclass, field


@dataclass
class RateLimit:
    per_second: float
    burst: float
    _buckets: dict[str, tuple[float, float]] = field(default_factory=dict)

    def wait_for(self, key: str) -> float:
        """Take one token and return 0, or return the seconds until there is one."""
        now = time.monotonic()
        tokens, then = self._buckets.get(key, (self.burst, now))
        tokens = min(self.burst, tokens + (now - then) * self.per_second)
        self._buckets[key] = (tokens - 1 if tokens >= 1 else tokens, now)
        return 0 if tokens >= 1 else (1 - tokens) / self.per_second
