"""The broker when there is no Redis: kombu's own, except that it waits for a message rather than polling."""

from typing import Any

from kombu.transport import memory

WAIT_SECONDS = 0.5


class Channel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=WAIT_SECONDS)


class Transport(memory.Transport):
    Channel = Channel
