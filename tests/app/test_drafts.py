import sys
from pathlib import Path

import pytest

from apriori_home.atomic import remove_drafts, write_atomically


def test_only_the_drafts_of_killed_writes_are_removed(tmp_path, monkeypatch):
    (tmp_path / ".profile").touch()
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr(Path, "replace", lambda *_: sys.exit())
        killed.setattr(Path, "unlink", lambda *_, **__: None)
        write_atomically(tmp_path / "checkpoint", b"half")
    assert len(list(tmp_path.iterdir())) == 2
    remove_drafts(tmp_path)
    assert set(tmp_path.iterdir()) == {tmp_path / ".profile"}
