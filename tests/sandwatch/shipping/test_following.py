import os
import shutil

import pytest

from sandwatch.shipping.following import Follower, Position


class Log:
    def __init__(self, path):
        self.path, self.follower, self.clock = path, Follower(path, Position()), 0

    def write(self, text, name="access.log"):
        with self.path.with_name(name).open("a") as file:
            file.write(text)
        self.clock += 1
        os.utime(self.path.with_name(name), (self.clock, self.clock))

    def rename(self, name):
        self.path.rename(self.path.with_name(name))

    def restart(self):
        self.follower.close()
        self.follower = Follower(self.path, self.follower.position)

    def new_lines(self):
        found = []
        while lines := self.follower.read():
            found += [line.text.decode().strip() for line in lines]
            self.follower.position = self.follower.position_after()
        return found


@pytest.fixture
def log(tmp_path):
    log = Log(tmp_path / "access.log")
    log.write("first\n")
    assert log.new_lines() == ["first"]
    yield log
    log.follower.close()


def test_a_line_waits_for_its_end_and_for_its_other_parts(log):
    log.write("a\nb")
    assert log.new_lines() == ["a"]
    log.write("c\nT stdout P d\n")
    assert log.new_lines() == ["bc"]
    log.write("T stdout F e\n")
    assert log.new_lines() == ["T stdout P d", "T stdout F e"]


def test_lines_are_offered_again_until_they_have_been_sent(log):
    log.write("a\n")
    assert log.follower.read() == log.follower.read() != []


def test_a_renamed_log_is_followed_until_its_writer_moves_on(log):
    log.rename("access.log.1")
    log.write("")
    log.write("late\n", "access.log.1")
    assert log.new_lines() == ["late"]
    log.write("last", "access.log.1")
    log.write("new\n")
    assert log.new_lines() == ["last", "new"]


def test_two_rotations_while_it_was_stopped_lose_nothing(log):
    log.restart()
    log.write("a\n")
    log.rename("access.log.2")
    log.write("b\n")
    log.rename("access-2026-03-02T10-00-00.000.log")
    log.write("longer than the first\n")
    log.write("another program's\n", "access-denied.log")
    assert (log.new_lines(), log.follower.lost_track) == (
        ["a", "b", "longer than the first"],
        False,
    )


@pytest.mark.parametrize("is_copied", [True, False])
def test_a_log_that_is_emptied_in_place_is_finished_from_its_copy(log, is_copied):
    log.write("a\n")
    if is_copied:
        shutil.copy2(log.path, log.path.with_name("access.log.1"))
    log.path.write_text("longer than what was there\n")
    assert log.new_lines() == ["a"] * is_copied + ["longer than what was there"]
    assert log.follower.lost_track != is_copied


def test_the_zeros_that_a_writer_leaves_in_an_emptied_log_are_no_part_of_a_line(log):
    log.path.write_bytes(bytes(5_000_000) + b"a\nb\n")
    assert log.new_lines() == ["a", "b"]


def test_a_linked_log_is_finished_where_it_was_rotated(log, tmp_path):
    link = tmp_path / "containers" / "proxy.log"
    link.parent.mkdir()
    link.symlink_to(log.path)
    log.follower.close()
    log.follower = Follower(link, log.follower.position)
    log.write("a\n")
    log.rename("access.log.20260302-101504")
    log.write("b\n")
    assert log.new_lines() == ["a", "b"]
