import os
import tempfile

import pytest

from tests.support.sandboxes import descendants

# Descriptor 3 is /scratch and 4 is /inputs. $open returns an errno, and leaves a descriptor at 16.
MODULE = """(module
  (import "wasi_snapshot_preview1" "fd_write" (func $w (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open"
    (func $o (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $p (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 40)
  (data (i32.const 100) "begun\\n")
  (data (i32.const 200) "{path}")
  (func $write (param $to i32) (param $size i32)
    (i32.store (i32.const 0) (i32.const 100)) (i32.store (i32.const 4) (local.get $size))
    (drop (call $w (local.get $to) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $open (param $in i32) (result i32)
    (call $o (local.get $in) (i32.const 1) (i32.const 200) (i32.const {length}) (i32.const 1)
      (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 16)))
  (func (export "_start") (call $write (i32.const 1) (i32.const 6)) {body}))"""
WRITE = "(drop (call $open (i32.const 3))) (call $write (i32.load (i32.const 16)) (i32.const {}))"
SLEEP = """(i32.store (i32.const 1016) (i32.const 1))
  (i64.store (i32.const 1024) (i64.const 30000000000))
  (drop (call $p (i32.const 1000) (i32.const 2000) (i32.const 1) (i32.const 8)))"""
GROW = "(loop (br_if 0 (i32.and (i32.lt_s (memory.size) (i32.const 999)) "
GROW += "(i32.ge_s (memory.grow (i32.const 1)) (i32.const 0))))) (unreachable)"


@pytest.fixture
def run(rig, tmp_path, shared, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(shared))

    def module(body, path="out/made", **caps):
        (tmp_path / "tool.wat").write_text(MODULE.format(body=body, path=path, length=len(path)))
        tools = {"module": {"command": [str(tmp_path / "tool.wat")]}}
        before = descendants(os.getpid())
        result = rig(settings={"tools": tools}, isolation="wasm", resources=caps).call("module")
        assert list(shared.iterdir()) == []
        assert descendants(os.getpid()) <= before
        return result

    return module


def test_a_module_prints_and_leaves_artifacts_as_a_program_does(run):
    result = run(WRITE.format(5) + "(call $exit (i32.const 3))")
    assert (result.status, result.exit_code, result.stdout) == ("completed", 3, "begun\n")
    assert [(each.name, each.size) for each in result.artifacts] == [("made", 5)]


@pytest.mark.parametrize(
    ("folder", "path", "made"), [(3, "x", True), (3, "../x", False), (4, "x", False)]
)
def test_it_can_write_in_its_scratch_folder_only(run, folder, path, made):
    assert (run(f"(call $exit (call $open (i32.const {folder})))", path).exit_code == 0) == made


@pytest.mark.parametrize(
    ("reason", "caps", "body"),
    [
        ("cpu_limit", {"cpu_seconds": 1}, "(loop (br 0))"),
        ("time_limit", {"wall_seconds": 4}, SLEEP),
        ("memory_limit", {"memory_mib": 4}, GROW),
        ("disk_limit", {"disk_mib": 1}, WRITE.format(2 << 20)),
        ("output_limit", {"output_kib": 1}, "(call $write (i32.const 1) (i32.const 5000))"),
    ],
    ids=lambda value: value if str(value).endswith("_limit") else "",
)
def test_each_limit_stops_it_with_the_reason(run, reason, caps, body):
    result = run(body, **caps)
    assert (result.status, result.reason, result.stdout[:6]) == ("stopped", reason, "begun\n")


def test_a_broken_module_is_refused_with_its_path(run):
    result = run("(nonsense")
    assert result.reason == "isolation_unavailable"
    assert "tool.wat" in result.remedy
