"""How the frontier changes: the states that are discovered and not yet expanded."""

from maudlin.engine.base.results import count

# The frontier is first measured after this many expansions, and then as they grow by this factor.
FIRST_RECORD, SPACING = 2000, 1.02
# It is compared with its size at this share of the expansions. A smaller change is no trend.
EARLIER, TREND = 0.75, 1.05


class FrontierHistory:
    def __init__(self) -> None:
        self.due = FIRST_RECORD  # the number of expansions at which to `record` next
        self._records: list[tuple[int, int]] = []

    def record(self, expanded: int, discovered: int) -> str:
        """Gives the outlook for a command that is stopped now."""
        now, self.due = discovered - expanded, int(expanded * SPACING)
        earlier = [one for one in self._records if one[0] <= EARLIER * expanded]
        self._records.append((expanded, now))
        if not earlier or not now:
            return ""
        then, before = earlier[-1]
        change = f"from {before:,} to {count(now, 'state')} while {expanded - then:,} were expanded"
        if now > TREND * before + 8:
            return (
                f"The frontier is still growing: {change}. "
                "Try a smaller instance, or `check --random` to look for a counterexample."
            )
        if before > TREND * now + 8:
            return f"The frontier is shrinking: {change}. A higher limit may be enough to finish."
        return (
            f"The frontier stays at about {count(now, 'state')}. "
            "`simulate 1000` can show whether a counter or a queue keeps growing."
        )
