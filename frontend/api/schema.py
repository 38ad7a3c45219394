from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

# Swagger UI styles itself inline.
_with_inline_styles = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})

urlpatterns = [
    path("api/schema", SpectacularJSONAPIView.as_view()),
    path("api/docs", _with_inline_styles(SpectacularSwaggerSplitView.as_view(url="/api/schema"))),
]
