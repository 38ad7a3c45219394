from causalops.lib.discovery import import_submodules
from frontend.api import webhooks

_modules = [*import_submodules("frontend.api"), *import_submodules("frontend.pages")]
# Routes are tried in order, and in an alert storm nearly every request is a webhook.
_modules.sort(key=lambda module: module is not webhooks)
urlpatterns = [pattern for module in _modules for pattern in getattr(module, "urlpatterns", ())]

handler400 = "frontend.web.error_pages.bad_request"
handler404 = "frontend.web.error_pages.not_found"
handler500 = "frontend.web.error_pages.server_error"
