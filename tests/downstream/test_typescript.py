"""TypeScript types, generated as the manual says, fit the service and catch mistakes."""

import re
import subprocess

import pytest

from tests.support.manual import SHOWN_URL, like_the_repository, run, run_shell, sections

EXAMPLE = sections("clients.md")["Generated TypeScript types"]
COMPILE = ["npx", "tsc", "--strict", "--module", "nodenext", "--target", "es2022"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = like_the_repository(tmp_path_factory.mktemp("typescript"))
    # Without one, npm would install into the nearest folder above that has one.
    (folder / "package.json").write_text('{"type": "module"}')
    run_shell(EXAMPLE["sh"], folder)
    return folder


def test_the_example_compiles_and_prints_what_it_shows(covey, folder):
    (folder / "example.ts").write_text(EXAMPLE["ts"].replace(SHOWN_URL, covey.url))
    run([*COMPILE, "example.ts"], folder)
    assert run(["node", "example.js"], folder, NO_COLOR="1") == EXAMPLE["text"]


def test_the_types_take_good_bodies_and_refuse_bad_ones(folder):
    good = [
        "{ data: [[1, null], { x0: 2, x1: 3 }], n_clusters: 2 }",
        '{ dataset: "iris", method: "affinity_propagation" }',
    ]
    bad = [
        '{ dataset: "iris", method: "kmeans" }',
        '{ dataset: "iris", method: "kmeens", n_clusters: 3 }',
        '{ dataset: "iris", method: "kmeans", n_clusters: 3, linkage: "ward" }',
        '{ dataset: "iris", n_clusters: 3, scale: "z" }',
    ]
    lines = [
        'import type { components } from "./covey.js";',
        *(f'({body}) satisfies components["schemas"]["ClusterRequest"];' for body in good + bad),
    ]
    (folder / "bodies.ts").write_text("\n".join(lines))
    compiled = subprocess.run([*COMPILE, "bodies.ts"], cwd=folder, capture_output=True, text=True)
    faulty = re.findall(r"^bodies\.ts\((\d+),", compiled.stdout, re.M)
    assert [lines[int(number) - 1] for number in faulty] == lines[-len(bad) :], compiled.stdout
