from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def ignore_trailing_slash(get_response: View) -> View:
    """A redirect would lose the body of a POST."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.path_info = request.path_info.rstrip("/") or "/"
        return get_response(request)

    return middleware
