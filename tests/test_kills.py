from tests.kills import JOBS, kill_at_random


def test_a_killed_job_leaves_the_old_state_or_the_new(tmp_path):
    assert kill_at_random(tmp_path, len(JOBS)) == []
