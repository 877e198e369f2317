"""Which names of options, columns and functions announce a secret."""

from __future__ import annotations

import re
from collections.abc import Container
from enum import Enum


class Secrecy(Enum):
    NONE = "none"
    AS_OPTION = "as option"
    """``token`` and ``account_key`` are secrets in a COPY's options, and everyday columns in a query."""
    ALWAYS = "always"


# Endings of names, without their separators: "secretkey" stands for AWS_SECRET_KEY, fs.s3a.secret.key and secretKey.
_ALWAYS = (
    *("password", "passwd", "passphrase", "pwd", "clientsecret", "apisecret", "secretstring", "sharedaccesssignature"),
    *("secretkey", "secretaccesskey", "awsaccesskey", "accesskeyid", "accesskeysecret", "awskeyid", "apikey"),
    *("privatekey", "encryptionkey", "symmetrickey", "sharedaccesskey", "customerkey64", "serviceaccountkey"),
    *("accesstoken", "apitoken", "authtoken", "awstoken", "bearertoken", "refreshtoken", "sastoken", "securitytoken"),
    *("sessiontoken", "motherducktoken"),
)
_AS_OPTION = (
    *("secret", "token", "credential", "credentials", "credentialsjson", "authorization", "accesskey", "accountkey"),
    *("masterkey", "sharedkey", "keysource", "pemprivatekey", "basicauthuserinfo"),
)
_WHOLE_NAMES_AS_OPTION = ("keyid", "rekey", "hexkey")
_HADOOP_PREFIXES = ("fsazureaccountkey", "fsazuresas")
# Patterns are left for `re` to compile on first use: every task imports this module, and few get that far.
_FLAG = r"(?i)(?:is|has|needs|requires?|use|must)_"
_NO_SECRET = r"(?i)\s*|true|false|yes|no|y|n|on|off|none|null|\*+|%s?|\?|%\(\w+\)s|\$\{[\w:.]+\}|\{\{[^'\"]*"
_CODE = r"\(\[.*|\(.*\).*|\[.*\].*|\{|[\w.]+\.(?:password|token|secret)|[\w.]+[(\[]"

SECRET_ARGUMENTS: dict[str, Container[int]] = {
    # Functions, and the positions of the arguments that hold a key or a password.
    **dict.fromkeys(("password", "old_password", "crypt", "encryptbypassphrase", "decryptbypassphrase"), (0,)),
    **dict.fromkeys(("aes_encrypt", "aes_decrypt", "try_aes_decrypt", "des_encrypt", "des_decrypt", "hmac"), (1,)),
    **dict.fromkeys(("pgp_sym_encrypt", "pgp_sym_decrypt", "pgp_sym_encrypt_bytea", "pgp_sym_decrypt_bytea"), (1,)),
    **dict.fromkeys(("encrypt_raw", "decrypt_raw", "try_decrypt_raw", "encrypt_iv", "decrypt_iv"), (1,)),
    **dict.fromkeys(("pgp_pub_decrypt", "pgp_pub_decrypt_bytea", "aes_encrypt_mysql", "aes_decrypt_mysql"), (1, 2)),
    **dict.fromkeys(("encrypt", "decrypt", "try_decrypt", "trydecrypt"), (1, 2)),
    "add_parquet_key": (1,),
    "create_aws_credentials": (0, 1, 2),
    # ClickHouse's table functions and engines.
    **dict.fromkeys(("mysql", "postgresql", "mongodb", "materializedpostgresql"), (4,)),
    **dict.fromkeys(("remote", "remotesecure"), (3, 4)),
    "redis": (3,),
    "azureblobstorage": (4,),
    "azureblobstoragecluster": (5,),
}
OBJECT_STORE_FUNCTIONS = frozenset(
    ("s3", "s3cluster", "s3queue", "gcs", "oss", "cosn", "iceberg", "icebergs3", "deltalake", "hudi")
)
"""ClickHouse's ``s3(url, key, secret, token, format, ...)``, in which all but the URL is optional."""

_HINTS = (*_ALWAYS, *_AS_OPTION, *_WHOLE_NAMES_AS_OPTION, *_HADOOP_PREFIXES, "identified", "pragma", "sig=", "crypt")
_CALL_HINTS = tuple(f"{name.replace('_', '')}(" for name in (*SECRET_ARGUMENTS, *OBJECT_STORE_FUNCTIONS))
_SEPARATORS = dict.fromkeys(map(ord, "_-. \t\r\n@"))


def _squash(text: str) -> str:
    return text.lower().translate(_SEPARATORS)


def secrecy(name: str) -> Secrecy:
    squashed = _squash(name)
    if re.match(_FLAG, name):
        return Secrecy.NONE
    if squashed.endswith(_ALWAYS) or any(prefix in squashed for prefix in _HADOOP_PREFIXES):
        return Secrecy.ALWAYS
    if squashed.endswith(_AS_OPTION) or squashed in _WHOLE_NAMES_AS_OPTION:
        return Secrecy.AS_OPTION
    return Secrecy.NONE


def could_be_secret(value: str) -> bool:
    """False for an empty value, a switch or a placeholder."""
    return not re.fullmatch(_NO_SECRET, value)


def is_value(text: str) -> bool:
    """False for a placeholder, a regular expression or a piece of a program."""
    return could_be_secret(text) and not (len(text) < 80 and re.fullmatch(_CODE, text))


def may_name_a_secret(text: str) -> bool:
    """A quick test that spares most SQL a closer look."""
    squashed = _squash(text)
    return any(map(squashed.__contains__, _HINTS)) or any(map(squashed.__contains__, _CALL_HINTS))
