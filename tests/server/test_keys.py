"""Reading the keys file."""

import pytest

from app.errors import StartError
from app.server.caller import Caller
from app.server.keys import Keys
from app.settings import Settings
from tests.support.teams import keys_file, secret

TWO = keys_file(["ann", "bo"])


def keys_of(folder, text):
    (folder / "keys.toml").write_text(text)
    return Keys(Settings(keys_file=folder / "keys.toml", api_keys="plain"))


def test_a_key_has_its_workspace_and_its_sources(tmp_path):
    text = f'\ufeff{TWO}[workspaces.risk]\nsources = ["s3://lake/risk"]'.replace("\n", "\r\n")
    keys = keys_of(tmp_path, text.replace('role = "write"', ""))
    assert keys.find(secret("bo").encode()) == Caller("bo", "risk", "write", ("s3://lake/risk",))
    assert (keys.find(b"plain").workspace, keys.find(b"")) == ("default", None)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TWO.replace('"risk"', "risk"), 9),
        (TWO.replace('"risk"', '"../growth"'), 9),
        (TWO.replace('workspace = "growth"\n', ""), 1),
        (TWO.replace('name = "bo"', 'name = "bo"\nrol = "predict"'), 9),
        (TWO[:-4] + 'pasted-key"', 11),
        (TWO + keys_file(["ann"]), 17),
        (TWO + '[workspaces.risk]\n# sources = []\nsources = ["/pasted-key"]', 15),
        (TWO + "[workspaces.Risk]", 13),
        (TWO + "[workspace.risk]", 13),
        (TWO + "role =", 13),
    ],
    ids=range(10),
)
def test_a_fault_is_named_by_its_line_and_no_value_is_quoted(tmp_path, text, line):
    with pytest.raises(StartError, match=rf"line {line}\b") as refusal:
        keys_of(tmp_path, text)
    assert "pasted-key" not in str(refusal.value)


def test_an_absent_file_is_no_open_door(tmp_path):
    with pytest.raises(StartError, match="cannot be read"):
        Keys(Settings(keys_file=tmp_path / "absent.toml"))
