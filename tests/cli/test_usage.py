"""How the command line is parsed, whatever the command."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a.cfg", "--nope=3"), "unknown option '--nope=3'; see 'wavesim run --help'"),
        (("a.cfg", "--forc"), "unknown option '--forc'"),
        (("-q", "a.cfg"), "unknown option '-q'"),
        (("a.cfg", "--force=1"), "--force takes no value"),
        (("a.cfg", "--output"), "--output needs a value: --output FILE"),
        (("a.cfg", "--output="), "--output needs a value"),
        (("--threads", 1.5, "a.cfg"), "--threads takes a whole number from 0 up, not '1.5'"),
        (("a.cfg", "--force", "b.cfg"), "too many arguments"),
        (("--force",), "too few arguments"),
        (("--", "--force"), "--force: No such file"),
    ],
)
def test_bad_usage_is_explained(wavesim, arguments, message):
    assert message in wavesim("run", *arguments, status=2).stderr
