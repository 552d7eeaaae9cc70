"""The `hayago` command of a wheel, which is the same code as the binary."""

import signal
import sys

from hayago._native import command_line


def main() -> None:
    # Python's own handler would hold Ctrl-C back until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command_line(sys.argv))
