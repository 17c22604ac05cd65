import json

import planted


def test_an_offset_is_a_finding_only_and_nothing_is_left_behind(invoke, tmp_path):
    run = invoke(f"check '{planted.__file__}:offset' --kind detector")
    assert run.exit_code == 0 and "constant-offset" in run.stdout and "(+0.50, -0.25)" in run.stdout
    assert not list(tmp_path.iterdir())


def test_a_crash_fails_its_check_with_the_input_and_exits_1(invoke):
    run = invoke(f"check '{planted.__file__}:segfaults_when_tiny' --kind detector --json")
    (checkup,) = json.loads(run.stdout)
    unbatched, broken = (check for check in checkup["checks"] if check["verdict"] != "supported")
    assert (unbatched["claim"], unbatched["verdict"]) == ("batches", "inconclusive")
    assert run.exit_code == 1 and broken["claim"] == "tiny" and "1 wide and 1 high" in broken["reason"]
    assert checkup["failures"][0]["kind"] == "crash"


def test_an_unknown_name_mentions_the_broken_plugins(invoke, install):
    (install("stranger", "") / "entry_points.txt").write_text("[console_scripts]\nno equals sign\n")
    assert "stranger is broken" in invoke("check haris").stderr
    assert invoke("check harris").exit_code == 0
