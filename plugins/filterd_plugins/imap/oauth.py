"""OAuth2 tokens: getting them without a browser on this machine, keeping and renewing them."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from oauthlib.oauth2 import DeviceClient, OAuth2Error, WebApplicationClient

from filterd.api import Context, FilterdError, UsageError
from filterd.kit.files import write_atomically
from filterd.kit.urls import host_of
from filterd_plugins.imap.config import OAuthConfig

# Nothing listens there. The browser shows an error, and its address bar holds the code.
_REDIRECT = "http://localhost:53682"
_RENEW_EARLY = 120
_MENDS = {
    "AADSTS50194": "Set tenant in the oauth table to your organisation's domain, and run",
    "AADSTS50059": "Set tenant in the oauth table to your organisation's domain, and run",
    "AADSTS53003": 'Your organisation may block logins by code. Set flow = "browser" in the oauth table, and run',
}


class Tokens:
    def __init__(self, config: OAuthConfig, context: Context, user: str) -> None:
        self._config = config
        self._context = context
        self._user = user
        self._path = context.folder / "token.json"
        self._lock = threading.Lock()

    def access_token(self, *, renew: bool = False) -> str:
        with self._lock:
            try:
                saved = json.loads(self._path.read_bytes())
            except (FileNotFoundError, ValueError):
                raise FilterdError(f"Not logged in yet. Run: filterd login {self._context.name}") from None
            if renew or saved["expires"] - _RENEW_EARLY < time.time():
                client = WebApplicationClient(self._config.client_id)
                body = client.prepare_refresh_body(
                    refresh_token=saved["refresh_token"],
                    client_id=client.client_id,
                    client_secret=self._config.client_secret,
                )
                saved = self._save(self._post(self._config.token_url, body), saved["refresh_token"])
            return str(saved["access_token"])

    def login(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None:
        if self._config.authorize_url and self._config.flow != "device":
            self._save(self._by_pasted_address(self._config.authorize_url, say, ask), None)
        elif self._config.device_url and self._config.flow != "browser":
            self._save(self._by_device_code(self._config.device_url, say), None)
        else:
            raise UsageError(
                "The oauth table needs a provider, or the authorize_url or device_url of its flow."
            )

    def _by_pasted_address(
        self, url: str, say: Callable[[str], None], ask: Callable[[str], str]
    ) -> dict[str, Any]:
        client = WebApplicationClient(self._config.client_id)
        state, verifier = secrets.token_urlsafe(16), client.create_code_verifier(64)
        try:
            address = client.prepare_request_uri(
                url,
                redirect_uri=_REDIRECT,
                scope=self._config.scope,
                state=state,
                code_challenge=client.create_code_challenge(verifier, "S256"),
                code_challenge_method="S256",
                access_type="offline",
                # Google gives a refresh token only with fresh consent, which many Microsoft tenants forbid.
                prompt="select_account" if self._config.provider == "outlook" else "consent",
                login_hint=self._user,
            )
        except OAuth2Error as error:
            raise UsageError(f"oauth.authorize_url: {error.description}") from None
        say(f"Open this address in a browser on any device, and allow access:\n\n{address}\n")
        say("The browser then fails to load a page on localhost. That is as it should be.")
        answer = {
            name: values[0]
            for name, values in parse_qs(urlsplit(ask("Paste that page's address").strip()).query).items()
        }
        if "code" not in answer or answer.get("state") != state:
            reason = (
                f"The provider said: {answer.get('error_description', answer['error']).rstrip('.')}"
                if "error" in answer
                else "That is not the address from this login"
            )
            raise FilterdError(f"{reason}. Run `filterd login` again.")
        body = client.prepare_request_body(
            answer["code"], _REDIRECT, code_verifier=verifier, client_secret=self._config.client_secret
        )
        return self._post(self._config.token_url, body)

    def _by_device_code(self, url: str, say: Callable[[str], None]) -> dict[str, Any]:
        offer = self._post(url, urlencode({"client_id": self._config.client_id, "scope": self._config.scope}))
        if "device_code" not in offer:
            raise self._refusal(offer)
        say(
            f"On any device, open {offer.get('verification_uri')} and enter the code {offer.get('user_code')}"
        )
        client = DeviceClient(self._config.client_id)
        body = client.prepare_request_body(
            offer["device_code"], include_client_id=True, client_secret=self._config.client_secret
        )
        pause, end = float(offer.get("interval", 5)), time.monotonic() + float(offer.get("expires_in", 900))
        while True:
            time.sleep(pause)
            answer = self._post(self._config.token_url, body)
            if answer.get("error") not in ("authorization_pending", "slow_down") or time.monotonic() > end:
                return answer
            pause += 5 if answer["error"] == "slow_down" else 0

    def _post(self, url: str, body: str) -> dict[str, Any]:
        if not url.startswith("https:") and host_of(url) not in ("localhost", "127.0.0.1", "::1"):
            raise UsageError(f"{url} must be an https address, since tokens travel over it.")
        headers = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}
        response = self._context.http.request(
            "POST", url, headers=headers, body=body.encode(), allow=(400, 401)
        )
        try:
            return dict(json.loads(response.body))
        except (ValueError, TypeError):
            raise FilterdError(f"{url} did not answer as an OAuth2 server does.") from None

    def _save(self, answer: dict[str, Any], earlier_refresh_token: str | None) -> dict[str, Any]:
        if "access_token" not in answer:
            raise self._refusal(answer)
        if not (refresh_token := answer.get("refresh_token") or earlier_refresh_token):
            raise FilterdError("The provider gave no refresh token. Check the oauth scope.")
        expires = time.time() + float(answer.get("expires_in", 3600))
        saved = {"access_token": answer["access_token"], "refresh_token": refresh_token, "expires": expires}
        write_atomically(self._path, json.dumps(saved).encode())
        return saved

    def _refusal(self, answer: dict[str, Any]) -> FilterdError:
        reason = str(answer.get("error_description") or answer.get("error") or "no reason").rstrip(".")
        mend = next((mend for code, mend in _MENDS.items() if code in reason), "Run")
        return FilterdError(f"The provider refused: {reason}. {mend}: filterd login {self._context.name}")
