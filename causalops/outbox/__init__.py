"""Work that must happen is a row first: written with its cause, run by Celery, resent by a sweeper."""
