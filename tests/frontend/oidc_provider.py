"""A real OpenID Connect provider on loopback."""

import json
import threading
from urllib.parse import parse_qsl, urlsplit

import flask
import httpx
import oidc_provider_mock
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from django.test import Client
from oidc_provider_mock._app import OpenIDCode
from werkzeug.serving import make_server

BASE = "https://causalops.test"
GRACE = {"email": "Grace@example.com", "email_verified": True}

# Its last release for Python 3.11 uses names that Authlib's server has since changed.
FlaskOAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
FlaskOAuth2Request.data = property(lambda request: request.payload.data)
OpenIDCode.get_client_claims = lambda self, client: {"iss": self.get_jwt_config(None)["iss"]}
OpenIDCode.resolve_client_private_key = lambda self, client: self.get_jwt_config(None)["key"]
OpenIDCode.get_client_algorithm = lambda self, client: self.get_jwt_config(None)["alg"]


class Provider:
    """`alter(token, key)` may change its answer to a code."""

    def __init__(self):
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.after_request(self._overhear)
        self.alter, self.server = None, make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.http = httpx.Client(base_url=self.url)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.client = self.http.post(
            "/oauth2/clients", json={"redirect_uris": [f"{BASE}/sso/callback"]}
        ).json()

    def _overhear(self, response):
        if flask.request.path == "/oauth2/token":
            self.exchanged = flask.request.form.to_dict()
            if self.alter:
                response.data = json.dumps(self.alter(response.json, flask.g.oidc_provider_mock_storage.jwk))
        return response

    def authorize(self, client, subject, claims, start="/sso/start", **form):
        """Gives the address that the browser is sent back to."""
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()
        address = client.get(start)["Location"]
        self.asked = dict(parse_qsl(urlsplit(address).query))
        return self.http.post(address, data={"sub": subject, **form}).headers["Location"].removeprefix(BASE)

    def sign_in(self, subject="grace", claims=GRACE, client=None, **options):
        client = client or Client()
        return client.get(self.authorize(client, subject, claims, **options))
