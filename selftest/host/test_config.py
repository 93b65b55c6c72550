"""`pmucheck image --config` refuses what the firmware would refuse on any machine."""

import pytest

from harness import FIXTURES, ROOT, pmucheck
from small_checkout import write_checkout


@pytest.fixture
def image(tmp_path):
    def write(config, *arguments):
        (tmp_path / "lab.cfg").write_bytes(config)
        (tmp_path / "out.img").write_text("an older image")
        return pmucheck(
            "image", "--force", "--config", "lab.cfg", *arguments, "out.img", cwd=tmp_path
        )

    return write


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (b"# lab\rskp=lbr.*", 'lab.cfg line 2: unknown key "skp"; the nearest is "skip"'),
        ("\r\nscale=0".encode("utf-16"), 'line 2: scale: "0" is not a whole number from 1 to 1000'),
        (b"only=pebs.*,lbr", 'only: "lbr" matches no case; the nearest is "lbr.*"'),
        (b"only=sched.events.*", '"sched.events.*" matches no case'),
        (b"constraints=discover", "line 1: constraints=discover needs the event lists"),
        (b"group={cycles", "line 1: group: expected"),
        (b"\ngroup=cylces:u", 'line 2: group: unknown event "cylces"; the nearest is "cycles"'),
        (b"group=cpu/LLC-load-mises/", 'the nearest is "LLC-load-misses"'),
        (b"group=iTLB-stores", 'unknown event "iTLB-stores"'),
        (b"group=cycles,ex_ret_cond", "a name from an event list needs --events"),
        (b"\n" * 65537, "larger than 65536 bytes"),
    ],
    ids=[
        "key",
        "value",
        "glob",
        "no event lists",
        "discover",
        "group",
        "name",
        "cache",
        "op",
        "list",
        "size",
    ],
)
def test_a_bad_config_makes_no_stick(image, tmp_path, config, message):
    done = image(config)
    assert done.returncode == 2
    assert message in done.stderr
    assert (tmp_path / "out.img").read_text() == "an older image"


@pytest.mark.parametrize(
    "config", [b"only=sched.group.1\ngroup=cpu/cmsk=1/", b"only=msr.probe.0x3f7\nprobe=0x3f7 forse"]
)
def test_a_mistake_in_a_group_or_probe_is_not_blamed_on_only(image, config):
    done = image(config)
    assert done.returncode == 2
    assert "line 2: " in done.stderr and "line 1: " not in done.stderr


def test_ids_come_from_the_matrix_the_groups_and_the_event_lists(image, tmp_path):
    cases = [line.split("\t")[0] for line in pmucheck("list", "cases").stdout.splitlines()]
    more = ["sched.group.1", "sched.events.list-used", "sched.events.offcore.reads"]
    more += ["sched.events.offcore.reads-pebs", "msr.probe.0x3f7"]
    lines = ["group=cycles", "probe=0x3f7", "constraints=discover", "cpus=4000"]
    config = "\n".join([*lines, f"only={','.join(cases + more)}"]).encode()
    done = image(config, "--events", write_checkout(tmp_path / "perfmon"))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_name_passes_if_any_cpu_has_it(image):
    names = "EX_RET_COND,l1d_pend_miss.pending,mem-loads-aux,l1d-miss,msr/tsc/,ibs_op//,r1c2"
    done = image(f"group={names}".encode(), "--events", FIXTURES / "pmu-events")
    assert (done.returncode, done.stderr) == (0, "")
    done = image(b"group=ex_ret_cnd", "--events", FIXTURES / "pmu-events")
    assert done.returncode == 2
    assert (
        'line 1: group: unknown event "ex_ret_cnd"; the nearest is "ex_ret_cond"\n' in done.stderr
    )


def test_a_stale_skip_is_only_a_warning(image):
    done = image(b"skip=lbr")
    assert done.returncode == 0
    assert 'warning: skip: "lbr" matches no case' in done.stderr


def test_a_config_of_the_first_release_still_names_its_cases(image):
    done = image((ROOT / "selftest/fixtures/every-key.cfg").read_bytes())
    assert (done.returncode, done.stderr) == (0, "")
