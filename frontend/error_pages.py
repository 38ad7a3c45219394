"""Errors from outside any view: JSON for programs, a page for people."""

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return _error(
            request, 413, f"The body is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB."
        )
    return _error(request, 400, "The request could not be read.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _error(request, 500, "Something went wrong on our side. The server's log has the cause.")


def _error(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    # Rendered without the request, because the database may be what failed.
    return HttpResponse(
        render_to_string("refusal.html", {"message": message, "status": status}), status=status
    )
