import os
import stat

from pumpire_studio.capture.isolation import IsolatedJob


def report_on_standard_input(link):
    link.send(stat.S_ISFIFO(os.fstat(0).st_mode))
    link.send(link.orders.get())


def test_orders_arrive_by_a_pipe_that_no_library_can_take_for_standard_input():
    with IsolatedJob(f"{__name__}:report_on_standard_input") as child:
        assert child.receive(60) is False
        child.send(42)
        assert child.receive(60) == 42
