"""Keys and signatures as the BOINC client wants them: RSA-1024 over the MD5 of a file, and nothing else."""

import hashlib
import textwrap
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa, utils

from apriori_home.atomic import write_atomically
from apriori_home.errors import AprioriError, InputError

_BITS = 1024
PRIVATE_KEY = "code_sign_private.pem"
_PUBLIC_KEY = "code_sign_public.txt"


def create_keys(folder: Path) -> None:
    """Keeps the ones that are there: clients trust only the first key they saw."""
    if (folder / _PUBLIC_KEY).exists():
        return
    key = rsa.generate_private_key(public_exponent=65537, key_size=_BITS)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    numbers = key.public_key().public_numbers()
    public = _hex_block(numbers.n.to_bytes(_BITS // 8) + numbers.e.to_bytes(_BITS // 8))
    write_atomically(folder / PRIVATE_KEY, pem)
    write_atomically(folder / _PUBLIC_KEY, f"{_BITS}\n{public}".encode())


def public_key(folder: Path) -> str:
    return _read(folder / _PUBLIC_KEY).decode()


def sign(private_key: Path, content: bytes) -> str:
    try:
        key = serialization.load_pem_private_key(private_key.read_bytes(), password=None)
    except (OSError, ValueError, TypeError):
        key = None
    if not isinstance(key, rsa.RSAPrivateKey) or key.key_size != _BITS:
        raise InputError(f"{private_key} is no signing key; name the {PRIVATE_KEY} that `init` made")
    return _hex_block(key.sign(_digest(content), padding.PKCS1v15(), utils.NoDigestInfo()))


def is_signed(public: str, content: bytes, signature: str) -> bool:
    numbers = _from_hex_block(public.partition("\n")[2])
    modulus, exponent = int.from_bytes(numbers[: _BITS // 8]), int.from_bytes(numbers[_BITS // 8 :])
    key = rsa.RSAPublicNumbers(exponent, modulus).public_key()
    try:
        signed = key.recover_data_from_signature(_from_hex_block(signature), padding.PKCS1v15(), None)
    except (InvalidSignature, ValueError):
        return False
    return signed == _digest(content)


def _digest(content: bytes) -> bytes:
    return hashlib.md5(content).hexdigest().encode()


def _from_hex_block(block: str) -> bytes:
    return bytes.fromhex(block.strip().removesuffix("."))


def _hex_block(content: bytes) -> str:
    return textwrap.fill(content.hex(), 64) + "\n.\n"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise AprioriError(f"{path} is missing; restore it, or run `apriori-home init` again") from None
