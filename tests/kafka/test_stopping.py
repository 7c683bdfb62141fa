"""A worker's Faust threads end cleanly, whatever state the broker is in."""

import asyncio
from unittest.mock import AsyncMock, Mock

from wespoke.worker.transport import _ConsumerThread


def test_a_consumer_that_is_stopped_between_two_attempts_at_a_lost_broker_ends_its_thread():
    thread = _ConsumerThread.__new__(_ConsumerThread)
    thread._consumer = Mock(stop=AsyncMock(side_effect=asyncio.CancelledError))
    asyncio.run(thread.on_thread_stop())
    thread._consumer.stop.assert_awaited_once()
