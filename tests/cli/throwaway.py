"""What the tests of bench and doctor share."""

import signal

from runs import wait_until


def interrupt_and_find_no_files(process, folder):
    """Stops a command once it has written to its temporary `folder`, which it must then empty."""
    wait_until(lambda: any(folder.iterdir()) or process.poll() is not None)
    process.send_signal(signal.SIGTERM)
    assert process.wait(timeout=60) == 75
    assert not any(folder.iterdir())
