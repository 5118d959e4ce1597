import subprocess
import sys

import pytest

from hwad.cli import descriptions
from hwad.cli.arguments import COMMANDS, GROUPS, parser_of
from hwad.cli.composing import Request
from hwad.cli.main import run
from hwad.cli.overview import WIDTH
from hwad.cli.plan import make_plan
from hwad.settings import CONFIG_FOLDER

# hwad chooses from these itself.
INTERNAL = {"study", "study_model", "outcome_model", "hydra"}


@pytest.fixture
def help_lines(capsys):
    def lines(*arguments):
        with pytest.raises(SystemExit) as ending:
            run([str(each) for each in arguments])
        assert ending.value.code == 0
        return capsys.readouterr().out.splitlines()

    return lines


def described(lines):
    return [line.split(maxsplit=1) for line in lines]


def test_every_option_has_a_sentence_on_one_line(help_lines):
    lines = help_lines("--help")
    groups = {each.name for each in CONFIG_FOLDER.iterdir() if each.is_dir()} - INTERNAL
    for group in [*groups, "hydra/launcher"]:
        assert any(line.startswith(f"{group}: ") for line in lines)
        for option, description in descriptions.options_of(group).items():
            assert description.endswith("."), f"begin conf/{group}/{option}.yaml with a sentence in a comment"
            assert [option, description] in described(lines), f"{group}={option} does not fit on a line"


def test_every_setting_and_command_has_a_line(help_lines):
    config = make_plan(Request([])).jobs[0].config
    keys = {"seed", "workers", "sweep", "hydra.run.dir"}
    for key in config.keys() - set(GROUPS):
        is_section = isinstance(config[key], dict)
        keys |= {f"{key}.{name}" for name in config[key] if name != "_target_"} if is_section else {key}
    assert keys | set(COMMANDS) <= {words[0] for words in described(help_lines("--help")) if len(words) == 2}


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_every_flag_has_a_line_and_the_help_fits(command, help_lines):
    assert [action.dest for action in parser_of(command)._actions if not action.help] == []
    assert max(map(len, help_lines(*filter(None, [command, "--help"])))) <= WIDTH


def test_your_own_options_are_described_too(help_lines, tmp_path):
    (models := tmp_path / "model").mkdir()
    (models / "tree.yaml").write_text("# @package model\n\n# One tree, 100% ours.\n# More.\n_target_: a.Tree\n")
    (models / "bare.yaml").write_text("_target_: a.Bare\n# Of the depth.\ndepth: 2\n")
    (models / "windows.yaml").write_bytes("# Forêt.\r\n_target_: a.B\r\n".encode("utf-8-sig"))
    (models / "empty.yaml").touch()
    lines = described(help_lines("--help", "--config-dir", tmp_path))
    for expected in (["tree", "One tree, 100% ours."], ["bare", "a.Bare"], ["windows", "Forêt."], ["empty"]):
        assert expected in lines


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", CONFIG_FOLDER.parent / "run.py", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "argparse" in imports
    assert not {"numpy", "pandas", "sklearn", "hydra"} & set(imports)
