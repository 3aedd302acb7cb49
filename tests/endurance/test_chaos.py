"""Jobs are submitted while things break. The seed decides the jobs and the order of the faults."""

import contextlib
import itertools
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from tests.endurance.fleet import Fleet, small_disk
from tests.endurance.model_users import EDITED, NAMES, ModelUsers
from tests.support.harness import eventually, has_ended, problem
from tests.support.uploads import npy

JOBS_A_ROUND = 20
SUBMITTING_S = 3
DEADLINE_S = 180
STATED_FAILURES = {"computation_crashed", "unavailable", "disk_full"}


def requests_for(service, seed):
    """Return paths and bodies: quick and slow, small and spooled, inline and stored."""
    rng = np.random.default_rng(seed)
    dataset = service.upload(npy(rng.random((2_000, 5))))
    return [
        ("/cluster", {"data": rng.random((100, 3)).tolist(), "n_clusters": 3}),
        ("/cluster", {"dataset": dataset, "n_clusters": 4, "save_as": "yet to be named"}),
        ("/select-k", {"dataset": "iris"}),
        ("/evaluate", {"dataset": "digits", "labels": "target"}),
        ("/reduce", {"data": rng.random((30_000, 2)).tolist()}),
        ("/reduce", {"dataset": dataset, "method": "tsne", "max_iter": 300}),
    ]


def named(body, number):
    return body | {"save_as": f"model-{number}"} if "save_as" in body else body


def without_model(result):
    result["parameters"].pop("save_as", None)
    return {name: part for name, part in result.items() if name != "model"}


def submit(fleet, number, path, body):
    """Submit as a careful caller does: again and again, under one key, to whoever answers."""
    content, key = json.dumps(named(body, number)), {"Idempotency-Key": str(number)}
    roles = itertools.cycle(["server", "api"] if number % 2 else ["api", "server"])

    def accepted():
        url = f"{fleet.services[next(roles)].url}{path}?mode=async"
        with contextlib.suppress(httpx.TransportError):
            response = client.post(url, content=content, headers=key)
            if response.status_code == 202:
                return response.json()["id"]
            problem(response, 503)
        time.sleep(0.2)
        return None

    with httpx.Client(timeout=DEADLINE_S, trust_env=False) as client:
        return eventually(accepted, DEADLINE_S)


def submit_under_faults(fleet, requests, n_jobs, chance):
    """Return each job's id with the number of its request, and how often each fault came."""
    faults = fleet.faults()
    n_rounds = max(len(faults), n_jobs // JOBS_A_ROUND)
    order = list(itertools.islice(itertools.cycle(faults), n_rounds))
    chance.shuffle(order)
    kinds = [chance.randrange(len(requests)) for _ in range(n_jobs)]

    def submit_all(numbers):
        for number in numbers:
            jobs.append((submit(fleet, number, *requests[kinds[number]]), kinds[number]))
            time.sleep(SUBMITTING_S / len(numbers))

    jobs = []
    with ThreadPoolExecutor(1) as caller:
        for fault, numbers in zip(order, np.array_split(range(n_jobs), n_rounds), strict=True):
            submitting = caller.submit(submit_all, numbers.tolist())
            time.sleep(chance.uniform(0.2, 0.6) * SUBMITTING_S)
            faults[fault]()
            submitting.result()
    return jobs, Counter(order)


def listed(service, path):
    items, query = [], {"limit": 1_000}
    while True:
        page = service.http.get(path, params=query).raise_for_status().json()
        items += page["items"]
        if page["next_cursor"] is None:
            return items
        query["cursor"] = page["next_cursor"]


@pytest.mark.parametrize("layout", ["one folder", "hosts"])
def test_no_accepted_job_is_lost_and_nothing_is_left_behind(request, tmp_path, layout):
    n_jobs, seed = request.config.getoption("chaos_jobs"), request.config.getoption("chaos_seed")
    servers = request.getfixturevalue("servers") if layout == "hosts" else None
    chance = random.Random(seed)
    with small_disk(tmp_path / "disk") as disk, Fleet(disk, servers, random.Random(seed)) as fleet:
        api = fleet.services["api"]
        requests = requests_for(api, seed)
        right = [without_model(api.result(path, **named(body, "x"))) for path, body in requests]
        users = ModelUsers(fleet, submit)
        with users.at_work():
            jobs, faults = submit_under_faults(fleet, requests, n_jobs, chance)

        api = fleet.services["api"]
        api.wait_until_ready()
        eventually(lambda: all(job["finished_at"] for job in listed(api, "/jobs")), DEADLINE_S)
        assert sorted(job["id"] for job in listed(api, "/jobs")) == sorted(
            dict(jobs) | users.cancelled_jobs
        )
        ends = Counter()
        for job_id, kind in jobs:
            response = api.http.get(f"/jobs/{job_id}/result")
            if response.is_success:
                assert without_model(response.json()) == right[kind]
            ends["right" if response.is_success else problem(response, 503)["code"]] += 1
        print(f"\n{layout}, seed {seed}: {dict(ends)} after {dict(faults)}")
        assert set(ends) <= {"right", *STATED_FAILURES}
        assert ends["right"] >= 0.9 * n_jobs
        of_jobs = [
            model for model in listed(api, "/models") if model["name"] not in (*NAMES, EDITED)
        ]
        assert {tuple(model["versions"]) for model in of_jobs} == {(1,)}
        print(users.check(api))

        for path, key in (("/jobs", "id"), ("/datasets", "id"), ("/models", "name")):
            for item in listed(api, path):
                api.http.delete(f"{path}/{item[key]}").raise_for_status()
        eventually(lambda: not api.stored_files(), 60)
        eventually(lambda: len(list(disk.glob("*/processes/*"))) == len(fleet.services))
        assert not list(disk.glob("*/processes/*/*"))
    eventually(lambda: all(map(has_ended, fleet.seen)))
