from causalops.lib.discovery import import_submodules

urlpatterns = [
    pattern
    for package in ("frontend.api", "frontend.pages")
    for module in import_submodules(package)
    for pattern in getattr(module, "urlpatterns", ())
]

handler400 = "frontend.web.error_pages.bad_request"
handler404 = "frontend.web.error_pages.not_found"
handler500 = "frontend.web.error_pages.server_error"
