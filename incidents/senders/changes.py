"""Our own format for a change, which Argo CD or any pipeline can send."""

from typing import Any

from causalops.validation import parse
from incidents.alerts.news import ChangeNews, News
from incidents.senders import Headers

TITLE = "Argo CD and pipelines"
SETUP = (
    "Patch argocd-notifications-cm, and annotate each application with "
    'notifications.argoproj.io/subscribe.on-sync-finished.causalops: "".'
)
SNIPPETS = {"argocd-notifications-cm": "argocd.yml", "From any pipeline": "change.txt"}


def read(body: Any, headers: Headers) -> News:
    return News(change=parse(ChangeNews, body))
