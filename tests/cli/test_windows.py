"""What only Windows does, made to happen on any system."""

import errno
import io
import os
import sys

import pytest

from memorybank.cli import output
from memorybank.cli.composing import windows_command


def hold_open(monkeypatch, times):
    """Have the next replacements of a Markdown file fail, as they do while another program has it open."""
    refusals, replace = iter(range(times)), os.replace

    def refusing(source, target):
        if str(target).endswith(".md") and next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)


def test_a_file_that_is_open_for_a_moment_is_waited_for(project, monkeypatch):
    project.put("activeContext.md", "# Active\n")
    hold_open(monkeypatch, 3)
    project.mb("update", "Moored")
    assert project.titles() == ["Moored"]


def test_a_file_that_stays_open_is_named_and_nothing_is_written(project, monkeypatch):
    project.put("activeContext.md", "# Active\n")
    before = project.snapshot()
    hold_open(monkeypatch, 1000)
    assert "activeContext.md open" in project.mb("update", "Moored", code=3).err
    assert project.snapshot() == before


def test_an_editor_may_be_quoted_or_a_script(project, monkeypatch):
    script = str(project.write("Program Files/code.cmd", ""))
    project.write("code.exe", "")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", os.pathsep.join([".", os.path.dirname(script)]))
    assert windows_command("code --wait") == [script, "--wait"]
    assert windows_command(f'"{script}" --wait') == [script, "--wait"]
    assert windows_command(script) == [script]


def test_a_bank_on_another_drive_is_written_to(project, tmp_path, monkeypatch):
    bank = tmp_path / "drive-d/memory-bank"
    relpath = os.path.relpath

    def within_a_drive(path, start=os.curdir):
        if ("drive-d" in os.path.abspath(path)) != ("drive-d" in os.path.abspath(start)):
            raise ValueError("path is on mount 'C:', start on mount 'D:'")
        return relpath(path, start)

    monkeypatch.setattr(os.path, "relpath", within_a_drive)
    project.mb("init", "--bank", bank)
    project.mb("update", "Moored", "--to", "progress.md", "--bank", bank)
    project.mb("compress", "progress", "--bank", bank)
    assert "Moored" in (bank / "progress.md").read_text()


def test_a_closed_pipe_is_no_failure(monkeypatch):
    class ClosedPipe(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

        def flush(self):
            self.write("")

    with monkeypatch.context() as patched:
        patched.setattr(sys, "stdout", ClosedPipe())
        for printing in (lambda: output.say("text"), output.flush):
            with pytest.raises(output.ReaderGone):
                printing()
