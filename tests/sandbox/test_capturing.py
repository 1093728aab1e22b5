from workings.sandbox import Sandbox
from workings.sandbox.capturing import capture


def test_only_a_command_that_should_be_brief_is_stopped_for_its_output(tmp_path):
    sandbox = Sandbox(cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, confined=False)
    command = ["sh", "-c", "yes | head -c 2000000; sleep 1"]
    assert capture(sandbox, command, 600, brief=True).code is None
    ran = capture(sandbox, command, 600)
    assert (ran.code, len(ran.stdout)) == (0, 1_000_000)
