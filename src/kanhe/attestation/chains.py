"""Certificate chains to the vendors' pinned roots."""

import contextlib
import datetime
import importlib.resources
import itertools
import warnings
from collections.abc import Iterator, Sequence

from cryptography import x509
from cryptography.exceptions import InvalidSignature

from kanhe._base.errors import AttestationError, UsageError

_PEM = b"-----BEGIN"


def pinned(vendor: str) -> list[x509.Certificate]:
    file = importlib.resources.files("kanhe.attestation") / "roots" / f"{vendor}.pem"
    return x509.load_pem_x509_certificates(file.read_bytes())


def certificates(data: bytes) -> list[x509.Certificate]:
    with warnings.catch_warnings(action="ignore"):  # AMD gives its certificates serial number 0.
        if _PEM in data:
            return x509.load_pem_x509_certificates(data)
        return [x509.load_der_x509_certificate(data)]


def revocation_list(data: bytes) -> x509.CertificateRevocationList | None:
    with contextlib.suppress(ValueError):
        return x509.load_pem_x509_crl(data) if _PEM in data else x509.load_der_x509_crl(data)
    return None


def check_chain(chain: Sequence[x509.Certificate], at: datetime.datetime) -> None:
    """`chain` runs from a leaf to a root that the caller has pinned."""
    for depth, (certificate, issuer) in enumerate(itertools.pairwise(chain)):
        constraints = issuer.extensions.get_extension_for_class(x509.BasicConstraints).value
        if not constraints.ca or (
            constraints.path_length is not None and constraints.path_length < depth
        ):
            raise AttestationError(f"the certificate {name_of(issuer)} may not issue others")
        try:
            certificate.verify_directly_issued_by(issuer)
        except (InvalidSignature, ValueError):
            raise AttestationError(
                f"the chain does not lead to the vendor's root: {name_of(issuer)} "
                f"did not sign {name_of(certificate)}"
            ) from None
    for each in chain:
        if not each.not_valid_before_utc <= at <= each.not_valid_after_utc:
            state = "has expired" if at > each.not_valid_after_utc else "is not yet valid"
            period = f"{each.not_valid_before_utc:%F %T} to {each.not_valid_after_utc:%F %T} UTC"
            raise AttestationError(
                f"the certificate {name_of(each)} {state}: it runs from {period}"
            )


def check_no_other_root(supplied: Sequence[x509.Certificate], root: x509.Certificate) -> None:
    """Someone who supplies a root expects it to be used. Only the pinned one ever is."""
    for each in supplied:
        if each.subject == each.issuer and each != root:
            raise AttestationError(
                f"the root {name_of(each)} is not the pinned root of this evidence"
            )


def name_of(certificate: x509.Certificate) -> str:
    names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return repr(str(names[0].value)[:80] if names else "")


@contextlib.contextmanager
def refusing_malformed() -> Iterator[None]:
    """Parsers raise many types on hostile input. Whatever they raise is a refusal."""
    try:
        yield
    except InvalidSignature:
        raise AttestationError("the evidence's signature is wrong: it was altered") from None
    except (AttestationError, UsageError):
        raise
    except Exception as error:
        raise AttestationError(
            f"the evidence or an endorsement is malformed: {error!s:.200}"
        ) from None
