"""The pages. Every module here is loaded, and lists its own `urlpatterns`."""
