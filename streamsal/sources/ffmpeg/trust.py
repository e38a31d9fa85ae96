"""Whom to trust on an encrypted connection, and telling when a certificate is what was refused."""

import socket
import ssl
import sys
from urllib.parse import urlsplit

import certifi

_USUAL_PORTS = {"rtsps": 322, "rtmps": 443, "rtmpts": 443, "tls": 443}


def _authorities() -> str | None:
    """The file that SSL_CERT_FILE names, the system's, or Mozilla's. On Windows FFmpeg reads no file."""
    return None if sys.platform == "win32" else ssl.get_default_verify_paths().cafile or certifi.where()


def ffmpeg_options() -> dict[str, str]:
    """What makes FFmpeg check certificates, which before version 9 it does not do unasked."""
    authorities = _authorities()
    return {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})


def python_context() -> ssl.SSLContext:
    """The same check for Python's connections, as lenient about a certificate's form as FFmpeg is."""
    context = ssl.create_default_context(cafile=_authorities())
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def refusal(error: ssl.SSLCertVerificationError) -> str:
    way = (
        "add its certificate to Windows' trusted root authorities"
        if sys.platform == "win32"
        else "set SSL_CERT_FILE to a PEM file that holds its certificate"
    )
    return (
        f"the server's certificate is not trusted ({error.verify_message.rstrip('.')}).\n"
        f"To trust a camera of your own, {way}, and address it by a name that the certificate lists"
    )


def refusal_at(url: str, timeout: float) -> str | None:
    """Shake hands and send nothing, to learn what FFmpeg reports only as an I/O error."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _USUAL_PORTS:
            address = parts.hostname, parts.port or _USUAL_PORTS[parts.scheme]
            with socket.create_connection(address, timeout) as plain:
                python_context().wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return refusal(error)
    except OSError, ValueError:
        pass
    return None
