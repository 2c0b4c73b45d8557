"""One measurement, beside its baseline from the same run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""
    higher_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """How many times better than the baseline we are."""
        if not self.baseline or not self.value:
            return None
        return self.value / self.baseline if self.higher_is_better else self.baseline / self.value

    def __str__(self) -> str:
        line = f"{self.name:<68} {self.value:>10,.2f} {self.unit}"
        if self.baseline is None:
            return line
        ratio = f", {self.ratio:.2f}x" if self.ratio else ""
        return f"{line}  ({self.baseline_name}: {self.baseline:,.2f}{ratio})"
