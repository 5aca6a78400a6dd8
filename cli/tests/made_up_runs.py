"""Run folders with chosen figures, of machines that no test has at hand."""

import itertools
import json
from pathlib import Path

RELEASED_JOURNAL = Path(__file__).parent / "released/runs/probe/journal.jsonl"
CORES_A_NODE = 4
# A case's samples lie this far from its figure, in units of its scatter.
DEPARTURES = [-0.2, 0.2, -0.5, 0.5, -1, 1, 0, 0.7, -0.7]
UNITS = {"latency": "ns", "bandwidth": "GB/s", "time": "s", "steals": "count", "voxels": "count"}
ROLES = {"cluster": "row", "from": "row", "bank": "column", "to": "column"}
ROLES |= {"size": "scale", "placement": "rival"}


def name_of(axes):
    return "/".join(f"{axis}={value}" for axis, value in axes.items())


class MadeUpRun:
    """Add a benchmark, then its cases, and so on, and save it."""

    def __init__(self, nodes=2, sockets=2, host="host", repetitions=6):
        self.nodes, self.sockets = range(nodes), sockets
        self.samples = []
        self.context = json.loads(RELEASED_JOURNAL.read_text().partition("\n")[0])
        self.context.update(host_name=host, repetitions=repetitions, plan=[])
        self.context.update(complete=True, units={})
        mapping = self.context["mapping"]
        cores = CORES_A_NODE * nodes
        mapping["machine"].update(sockets=sockets, nodes=nodes, all_nodes=nodes)
        mapping["machine"].update(cores=cores, all_cores=cores, cpus=cores)
        mapping["banks"] = [self.bank(node) for node in self.nodes]
        mapping["clusters"] = [self.cluster(node) for node in self.nodes]

    def socket(self, node):
        return node * self.sockets // len(self.nodes)

    def distance(self, first, second):
        if first == second:
            return "local"
        return "same socket" if self.socket(first) == self.socket(second) else "other socket"

    def bank(self, node):
        return {
            "id": node,
            "node": node,
            "kind": "DRAM",
            "bytes": 2**36,
            "socket": self.socket(node),
        }

    def cluster(self, node):
        by_class = {"local": 10, "same socket": 12, "other socket": 21}
        return {
            "id": node,
            "bank": node,
            "cpus": list(range(CORES_A_NODE * node, CORES_A_NODE * (node + 1))),
            "steal_order": [],
            "siblings": [],
            "socket": self.socket(node),
            "distances": [by_class[self.distance(node, other)] for other in self.nodes],
            "position": [0, node],
        }

    def add_benchmark(self, name, metric, **section):
        summary = f"made-up figures of {name}"
        plan = {"name": name, "summary": summary, "metric": metric, "axes": [], "cases": []}
        self.context["plan"].append({**plan, "sections": [{"title": "", **section}]})
        self.context["units"][name] = {}

    def add_case(self, axes, figures, scatter=0.01, **more):
        """The first of the figures scatters. `more` has further keys of the case, such as `facts`."""
        plan = self.context["plan"][-1]
        plan["axes"] = [{"name": axis, "role": ROLES.get(axis, "category")} for axis in axes]
        axes = {axis: str(value) for axis, value in axes.items()}
        plan["cases"].append({"name": name_of(axes), "section": "", "axes": axes, **more})
        for name in figures:
            self.context["units"][plan["name"]][name] = UNITS.get(name, "ratio")
        first = next(iter(figures))
        sample = {"name": "", "benchmark": plan["name"], "case": name_of(axes), "status": "ok"}
        for number, departure in enumerate(DEPARTURES[: self.context["repetitions"]]):
            scattered = {first: figures[first] * (1 + scatter * departure)}
            self.samples.append({**sample, "repetition_index": number, **figures, **scattered})

    def add_latency(self, noisy_cell=None):
        by_class = {"local": 90, "same socket": 101, "other socket": 150}
        self.add_benchmark("latency", "latency")
        for cluster, bank in itertools.product(self.nodes, repeat=2):
            distance = self.distance(cluster, bank)
            self.add_case(
                {"pages": "huge", "size": "1GiB", "cluster": cluster, "bank": bank},
                {"latency": by_class[distance]},
                0.2 if (cluster, bank) == noisy_cell else 0.01,
                facts={"distance": distance},
            )
        return self

    def add_bandwidth(self, slow_bank=None):
        by_class = {"local": 100, "same socket": 90, "other socket": 45}
        self.add_benchmark("bandwidth", "bandwidth")
        for cluster, bank in itertools.product(self.nodes, repeat=2):
            distance = self.distance(cluster, bank)
            axes = {"scope": "matrix", "operation": "read", "size": "1536MiB"}
            self.add_case(
                {**axes, "cluster": cluster, "bank": bank},
                {"bandwidth": by_class[distance] * (0.6 if bank == slow_bank else 1)},
                facts={"distance": distance},
            )
        return self

    def add_core_to_core_sample(self):
        self.add_benchmark("core-to-core", "latency", x="distance", series="from")
        pairs = {
            "same cache": {(0, 1): 20, (0, 3): 22, (4, 6): 27},
            "other socket, 21": {(0, 5): 110, (1, 4): 116, (3, 7): 131},
        }
        for distance, latencies in pairs.items():
            for (first, second), latency in latencies.items():
                axes = {"distance": distance, "from": first, "to": second, "size": "16KiB"}
                self.add_case(
                    axes, {"latency": latency}, facts={"distance": distance.split(",")[0]}
                )
        return self

    def add_srg(self, seconds_by_placement, scatter=0.01):
        further = {"voxels": 123456789, "local_fraction": 0.97, "imbalance": 0.12, "steals": 4321}
        self.add_benchmark("srg", "time", also=[*further, "items_cluster"])
        further |= {f"items_cluster_{node}": 100 + node for node in self.nodes}
        for body, (placement, seconds) in itertools.product("AB", seconds_by_placement.items()):
            axes = {"input": body, "size": "512x512x512", "placement": placement}
            facts = {"pages": placement, "schedule": "waterfall"}
            self.add_case(axes, {"time": seconds, **further}, scatter, facts=facts)
        return self

    def save(self, folder):
        Path(folder).mkdir(parents=True)
        results = {"context": self.context, "benchmarks": self.samples}
        Path(folder, "results.json").write_text(json.dumps(results))
        return Path(folder)
