"""Why was this advice wrong? Replay, a verdict, the write behind it, its reach, and the repair."""
