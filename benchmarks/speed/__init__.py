"""The whole product timed from outside: through its commands, HTTP and Celery."""
