"""How mail servers' certificates are verified."""

import ssl
from pathlib import Path

from filterd.api import FilterdError


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise FilterdError(f"Cannot use ca_file {ca_file}: {error.strerror or error}.") from None
    if ca_file:
        # From 3.13 on, Python refuses a CA that declares no key usage, as most home-made ones do not.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def untrusted(host: str, ca_file: Path | None, error: ssl.SSLCertVerificationError) -> FilterdError:
    mend = (
        f"Check that {ca_file} holds its CA, and that the certificate names this host"
        if ca_file
        else "For a private CA, set ca_file"
    )
    return FilterdError(f"The certificate of {host} is not trusted: {error.verify_message}. {mend}.")
