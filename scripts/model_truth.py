"""What the model machine of scripts/guest really does, worked out from its rules alone.

Rates are in megabytes a second, which is bytes a microsecond.
"""

from collections import Counter
from dataclasses import dataclass

LINE_BYTES = 64
LOCAL_DISTANCE = 10
# An ascending stream has this many lines on their way at once.
LINES_IN_FLIGHT = 8
# A bank feeds this share of what its own CPUs could stream, and a link this share of a bank.
BANK_SHARE = 0.6
LINK_SHARE = 0.45

# A bank's node, or a link's two nodes.
Resource = tuple[int, ...]


@dataclass(frozen=True)
class Flow:
    """One CPU's misses to one node."""

    cpu_node: int
    page_node: int
    lines_in_flight: float = LINES_IN_FLIGHT

    def resources(self) -> list[Resource]:
        bank = (self.page_node,)
        link = (self.cpu_node, self.page_node)
        return [bank] if self.cpu_node == self.page_node else [bank, link]


@dataclass(frozen=True)
class Model:
    delay_us: int
    cpus_per_node: int
    distances: list[list[int]]

    @property
    def nodes(self) -> range:
        return range(len(self.distances))

    def latency_us(self, cpu_node: int, page_node: int) -> float:
        return self.delay_us * self.distances[cpu_node][page_node] / LOCAL_DISTANCE

    def unhindered_rate(self, flow: Flow) -> float:
        return flow.lines_in_flight * LINE_BYTES / self.latency_us(flow.cpu_node, flow.page_node)

    def capacity(self, resource: Resource) -> float:
        bank = BANK_SHARE * self.cpus_per_node * LINES_IN_FLIGHT * LINE_BYTES / self.delay_us
        return bank if len(resource) == 1 else LINK_SHARE * bank

    def rates(self, flows: list[Flow]) -> list[float]:
        """Banks and links serve their users in turn, so all rates rise alike until each is held."""
        rates = [0.0] * len(flows)
        spare = {used: self.capacity(used) for flow in flows for used in flow.resources()}
        rising = set(range(len(flows)))
        while rising:
            users = Counter(used for index in rising for used in flows[index].resources())
            own_room = {
                index: self.unhindered_rate(flows[index]) - rates[index] for index in rising
            }
            shared_room = {used: spare[used] / count for used, count in users.items()}
            gain = min(*own_room.values(), *shared_room.values())
            for used, count in users.items():
                spare[used] -= gain * count
            for index in list(rising):
                rates[index] += gain
                rooms = [own_room[index], *(shared_room[used] for used in flows[index].resources())]
                if min(rooms) == gain:
                    rising.remove(index)
        return rates

    def total_rate(self, flows: list[Flow]) -> float:
        return sum(self.rates(flows))

    def is_saturated(self, flow: Flow, others: list[Flow]) -> bool:
        """Whether the flow would have to queue behind the others."""
        return any(
            sum(self.unhindered_rate(user) for user in [flow, *others] if used in user.resources())
            > self.capacity(used)
            for used in flow.resources()
        )
