"""The commands that need no server."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from app.cli import flags
from app.cli.destinations import Destinations
from app.errors import InvalidRequestError
from tests.support.harness import COVEY, ROOT, environment

CUSTOMERS = ROOT / "samples" / "customers.csv"


@pytest.fixture
def command(tmp_path):
    def command(*arguments, data_dir=tmp_path / "data", **options):
        return subprocess.run(
            [COVEY, *map(str, arguments)],
            cwd=tmp_path,
            env=environment(data_dir),
            capture_output=True,
            text=True,
            **options,
        )

    return command


def test_it_gives_the_apis_result_and_a_server_serves_what_it_saves(covey, command, name):
    options = "-k", 4, "--exclude", "segment,visits", "--column-weights", "age=2", "--json"
    ended = command("cluster", CUSTOMERS, *options, "--save-as", name, data_dir=covey.data_dir)
    result, dataset = json.loads(ended.stdout), covey.upload(CUSTOMERS.read_bytes())
    fields = {"exclude": ["segment", "visits"], "column_weights": {"age": 2}, "n_clusters": 4}
    served = covey.cluster(dataset=dataset, method="auto", prepare="auto", **fields)
    for field in "labels", "centroids", "preparation", "scores":
        assert result[field] == served[field]
    assert covey.result(f"/models/{name}/predict", dataset=dataset)["labels"] == result["labels"]


@pytest.mark.slow
def test_a_model_reads_a_file_with_the_options_of_its_fit(command):
    text = "x;y\n900;1\n950;-999\n9.100;9\n9.150;9\n"
    options = "--decimal", ",", "--na-values=-999", "-k", 2, "--save-as", "kept", "--json"
    fit = json.loads(command("cluster", "-", *options, input=text).stdout)
    found = json.loads(command("predict", "kept", "-", "--json", input=text).stdout)
    assert (found["labels"], found["outliers"]) == (fit["labels"], [False] * 4)


def test_in_a_pipe_it_writes_plain_text_and_makes_no_folder(command, tmp_path):
    ended = command("cluster", "-", "-k", 2, "-o", "-", input="x;y\n0;0,5\n0;1\n9;9\n9;9,5\n")
    assert ended.stdout == "x;y;cluster\n0;0,5;0\n0;1;0\n9;9;1\n9;9,5;1\n"
    assert "\n0\t2\t50%\t" in ended.stderr
    assert "\x1b" not in ended.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_refusal_names_the_flag_and_leaves_an_old_output(command, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    ended = command("select-k", CUSTOMERS, "--k-min", 5, "--k-max", 3, "-o", "out.csv")
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "--k-max" in ended.stderr
    assert "k_m" not in ended.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("`n_clusters` is 7. Lower `n_clusters`.", "-k is 7. Lower -k."),
        (
            'Column "k_max" has gaps. Add `"missing": "drop"`.',
            'Column "k_max" has gaps. Add --missing drop.',
        ),
        ('Remove `"scores": false`.', "Remove --no-scores."),
    ],
)
def test_a_message_is_put_in_terms_of_flags(message, wanted):
    assert flags.reworded(message) == wanted


def test_no_name_for_the_input_may_be_an_output(tmp_path):
    (source := tmp_path / "in.csv").write_text("x")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for output in "in.csv", f"../{tmp_path.name}/in.csv", "soft.csv", "hard.csv":
        with pytest.raises(InvalidRequestError, match="It is the input"):
            Destinations.check([tmp_path / output], str(source))


@pytest.mark.slow
def test_a_terminal_shows_progress_and_ctrl_c_leaves_no_output(tmp_path):
    ours, theirs = pty.openpty()
    endless = "reduce", "digits", "--method", "tsne", "--max-iter", "1000000000", "-o", "out.csv"
    variables = environment(tmp_path / "data") | {"TERM": "xterm"}
    with subprocess.Popen([COVEY, *endless], cwd=tmp_path, env=variables, stderr=theirs) as running:
        os.close(theirs)
        shown = b""
        while b"optimising" not in shown:
            shown += os.read(ours, 10_000)
        running.send_signal(signal.SIGINT)
        # Linux ends a terminal whose program has gone with an error.
        with suppress(OSError):
            while more := os.read(ours, 10_000):
                shown += more
        os.close(ours)
    assert running.returncode == 130
    assert shown.endswith(b"Stopped.\r\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_model_goes_from_a_server_to_a_file_and_to_another_folder(covey, command, name):
    covey.cluster(dataset="iris", n_clusters=3, save_as=name)
    assert (
        command("models", "export", name, "-o", "m.covey", data_dir=covey.data_dir).returncode == 0
    )
    assert "copy, version 1." in command("models", "import", "copy", "m.covey").stdout
    assert "\ncopy\t1\tcluster\tkmeans\t150\t" in command("models").stdout
    assert command("models", "delete", "copy", "--version", 2).returncode == 1


def test_help_has_a_flag_for_each_field(command):
    short = command("cluster", "--help").stdout
    assert (len(short.splitlines()) < 60, "--exclude" in short, "--eps" in short) == (
        True,
        True,
        False,
    )
    shown = command("cluster", "--help-all").stdout
    assert all(flag.long_name in shown for flag in flags.of_request("cluster").values())


def test_a_log_is_pivoted_and_a_code_is_named_for_one_column(command):
    text = "shop,week,sales\na,1,5\na,2,7\na,2,77\nb,1,50\nb,2,70\n"
    pivot = "--group-by", "shop", "--pivot", "columns=week", "--pivot", "values=sales"
    ended = command(
        "cluster", "-", "-k", 2, *pivot, "--na-values", "sales=77", "--json", input=text
    )
    assert json.loads(ended.stdout)["centroids"] == [[5, 7], [50, 70]]


@pytest.mark.slow
def test_a_model_is_edited_marked_and_turned_into_sql(command):
    def answer(*arguments):
        ended = command(*arguments, "--json")
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    fit = answer("cluster", CUSTOMERS, "--exclude", "segment", "-k", 4, "--save-as", "kept")
    assert answer("models", "merge", "kept", "0,3")["cluster_ids"] == [0, 1, 2]
    assert answer("models", "alias", "kept", "production")["aliases"] == {"production": 2}
    assert answer("models", "split", "kept", 1, CUSTOMERS, "-k", 2)["cluster_ids"] == [0, 2, 4, 5]
    labels = answer("predict", "kept", CUSTOMERS, "--version", "production")["labels"]
    assert labels == [label % 3 for label in fit["labels"]]
    sql = command("models", "rules", "kept", "--version", "production", "--format", "sql").stdout
    assert set(re.findall(r"THEN (\d)", sql)) == set("012")
    refused = command("models", "delete", "kept", "--version", 2)
    assert (refused.returncode, "production" in refused.stderr) == (1, True)
    assert answer("models", "alias", "kept", "production", "--delete")["aliases"] == {}
