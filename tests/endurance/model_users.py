"""Callers who save, edit and delete versions, and cancel saving jobs, while the chaos goes on."""

import contextlib
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.harness import SIX, problem

NAMES, EDITED = ("shared-a", "shared-b"), "edited"
N_CLUSTERS = 200
FIT = {"data": SIX.tolist(), "n_clusters": 2}


class ModelUsers:
    """Each fit has a seed of its own, by which its version is known whatever its number."""

    def __init__(self, fleet, submit):
        self._fleet, self._submit = fleet, submit
        self._seeds = itertools.count(1_000_000)
        self._http = httpx.Client(trust_env=False, timeout=120)
        self._stopped = threading.Event()
        self.kept, self.deleted, self.cancelled_jobs = {}, {}, {}
        self.merged, self.aliases = {}, {}
        rows = [[number] for number in range(N_CLUSTERS)]
        fleet.services["api"].cluster(data=rows, n_clusters=N_CLUSTERS, save_as=EDITED)
        self._unmerged = iter(range(1, N_CLUSTERS))

    @contextlib.contextmanager
    def at_work(self):
        with self._http, ThreadPoolExecutor(5) as callers:
            work = [callers.submit(self._save_and_delete, role) for role in ("server", "api")]
            work += [callers.submit(self._merge_and_mark, role) for role in ("server", "api")]
            work.append(callers.submit(self._cancel))
            try:
                yield
            finally:
                self._stopped.set()
        for each in work:
            each.result()

    def check(self, api):
        """Return what was checked."""

        def seed_of(name, version):
            answer = api.http.get(f"/models/{name}", params={"version": version})
            return answer.json()["parameters"]["random_state"] if answer.is_success else None

        assert {seed: seed_of(*place) for seed, place in self.kept.items()} == {
            seed: seed for seed in self.kept
        }
        assert [seed for seed, place in self.deleted.items() if seed_of(*place) == seed] == []
        edited = api.http.get(f"/models/{EDITED}").json()
        assert self.merged.keys().isdisjoint(edited["cluster_ids"])
        assert len(set(self.merged.values())) == len(self.merged) > 0
        assert len(edited["versions"]) + len(edited["cluster_ids"]) == N_CLUSTERS + 1
        assert [
            a for a, could in self.aliases.items() if edited["aliases"].get(a) not in could
        ] == []
        ends = Counter()
        for job_id, number in self.cancelled_jobs.items():
            ends[status := api.job(job_id)["status"]] += 1
            if status != "failed":
                assert (seed_of(f"model-{number}", 1) is not None) == (status == "succeeded")
        assert min(len(self.kept), len(self.deleted), ends["cancelled"]) > 0
        return (
            f"{len(self.kept)} versions kept, {len(self.deleted)} deleted, "
            f"{len(self.merged)} merges; cancels: {dict(ends)}"
        )

    def _call(self, role, method, path, body=None):
        """Return the answer, or None if nobody knows whether it was done."""
        with contextlib.suppress(httpx.TransportError):
            url = self._fleet.services[role].url + path
            answer = self._http.request(method, url, json=body)
            if answer.is_success:
                return answer
            problem(answer, 503)
        return None

    def _save_and_delete(self, role):
        chance, own = random.Random(role), []
        while not self._stopped.wait(chance.uniform(0, 0.3)):
            seed, name = next(self._seeds), chance.choice(NAMES)
            body = FIT | {"random_state": seed, "save_as": name}
            if saved := self._call(role, "POST", "/cluster", body):
                self.kept[seed] = name, saved.json()["model"]["version"]
                own.append(seed)
            if own and chance.random() < 0.8:
                seed = own.pop(chance.choice([0, -1]))
                name, version = self.kept.pop(seed)
                if self._call(role, "DELETE", f"/models/{name}?version={version}"):
                    self.deleted[seed] = name, version

    def _merge_and_mark(self, role):
        """Each caller has an alias. A move that got no answer may or may not have been made."""
        self.aliases[role] = {None}
        while not self._stopped.wait(0.4) and (cluster := next(self._unmerged, None)):
            body = {"merge": [[0, cluster]]}
            if edited := self._call(role, "POST", f"/models/{EDITED}/edit", body):
                version = self.merged[cluster] = edited.json()["version"]
                path = f"/models/{EDITED}/aliases/{role}"
                if self._call(role, "PUT", path, {"version": version}):
                    self.aliases[role].clear()
                self.aliases[role].add(version)

    def _cancel(self):
        chance = random.Random(0)
        while not self._stopped.wait(0.3):
            number = next(self._seeds)
            job_id = self._submit(self._fleet, number, "/cluster", FIT | {"save_as": ""})
            self.cancelled_jobs[job_id] = number
            time.sleep(chance.choice([0, 0, 0.005, 0.01, 0.02, 0.04]))
            self._call(chance.choice(["server", "api"]), "POST", f"/jobs/{job_id}/cancel")
