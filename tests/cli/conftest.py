import json

import pytest

from jaxgen.cli.main import main
from tests.support import ROOM


@pytest.fixture
def jaxgen(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds plan.json; return its output, or its one error."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.json").write_text(json.dumps(ROOM))

    def run(command, *more, code=0):
        with pytest.raises(SystemExit) as stop:
            main([*command.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert stop.value.code == code, out + err
        if code == 2:
            assert not out and len(err.splitlines()) == 1
        return out + err if "--json" not in command else out

    return run
