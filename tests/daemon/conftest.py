import pytest

from tests.brokers import broker
from tests.daemon.sites import Site

__all__ = ["broker"]


@pytest.fixture
def site(broker):
    with Site(broker) as opened:
        yield opened
