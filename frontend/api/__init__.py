"""The JSON API. Every module here is loaded, and lists its own `urlpatterns`."""
