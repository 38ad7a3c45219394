from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.urls import path

from causalops.models.workspaces import Workspace


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Workspace.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "unavailable", "detail": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [path("healthz", healthz)]
