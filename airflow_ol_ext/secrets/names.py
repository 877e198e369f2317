"""Which names of options, variables, columns and functions announce a secret, and which are known to be harmless."""

import re
from collections.abc import Container
from enum import Enum
from functools import lru_cache


class Secrecy(Enum):
    NONE = "none"
    AS_OPTION = "as option"
    """``token`` and ``account_key`` are secrets in a COPY's options, and everyday columns in a query."""
    ALWAYS = "always"


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Endings of names, without their separators: "secretkey" stands for AWS_SECRET_KEY, fs.s3a.secret.key and secretKey.
_ALWAYS = words("""
    password passwd passphrase pwd dbpass sshpass clientsecret apisecret secretstring sharedaccesssignature secretkey
    secretaccesskey awsaccesskey accesskeyid accesskeysecret awskeyid apikey privatekey encryptionkey symmetrickey
    sharedaccesskey customerkey64 serviceaccountkey fernetkey accesstoken apitoken authtoken awstoken bearertoken
    refreshtoken sastoken securitytoken sessiontoken motherducktoken""")
_AS_OPTION = words("""
    secret token credential credentials authorization passcode authuserinfo accesskey accountkey masterkey sharedkey
    keysource storagekey signingkey licensekey subscriptionkey applicationkey appkey authkey hmackey ssekey sseckey
    encryptkey cryptokey keybase64 keyfiledict keyfilejson awsauth gcsauth""")
_WHOLE_NAMES_AS_OPTION = words("keyid rekey hexkey")
_ANYWHERE_AS_OPTION = words("password passwd secret apikey accesskey privatekey credentials accesstoken")
_HADOOP_PREFIXES = words("fsazureaccountkey fsazuresas")
_HARMLESS = words("""
    type types provider providers name names arn role roles region url urls uri endpoint endpoints host hosts
    hostaddr port server servers broker brokers proxy address user rmtuser account identity database db schema
    table catalog warehouse project bucket container topic queue path file files dir location locations prefix
    prefixes scope scopes style format compression version mode method mechanism protocol driver class comment
    description owner tag timeout size length count limit policy enabled ssl encoding charset chain profile date at
    until issuer subject tenantid clientid projectid accountid kmskeyid secretid query connection connectionstring
    dsn socket stdin env username dbname hostname filename""")

# Patterns are left for `re` to compile on first use: every task imports this module, and few get that far.
_SHORT_WORDS = words("pass pw auth cred sas")
_SHORT_WORD = r"(?:pass|pw|auth|creds?|sas)\d*"
_FLAG = r"(?i)-*(?:is|has|needs|requires?|use|must|no|ask|next|page)[_-]"
_NO_SECRET = r"(?i)\s*|true|false|yes|no|y|n|on|off|none|null|bearer |\*+|%[sL]?|\?|%\(\w+\)s|\$\{[\w:.]+\}|\{\{[^'\"]*"
_CODE = (
    r"\(\[.*|\(.*\).*|\[.*\].*|[({\[]|[\w.]+\.(?:password|token|secret)|[\w.]+[(\[]|[\w.]+\([\w.]*\)[,)]*"
    r"|[a-z]*[_.][a-z_.]+[(\[].*|self\.[\w.]+|await|str"
    r"|\$[A-Z_]+|\$\d|\$\(.*|\{[a-z_.]*\}|\{\{.*\}\}"
)

SETS_UP_CREDENTIALS = (
    r"(?i)(?:create|alter)\s+(?:(?:or|replace|alter|temp|temporary|persistent|external|foreign|database\s+scoped"
    r"|storage|service|public|api|security|notification|catalog|access)\s+){0,5}(?:secret|stage|integration|credential"
    r"|server|user\s+mapping|named\s+collection|connection|link|catalog|resource|repository|volume|vault|data\s+source"
    r"|authorization|(?:master|a?symmetric)\s+key)\b|sp_(?:addlinkedsrvlogin|addlogin|password)\b"
)
"""How a statement begins in which every value is a secret, unless its name is harmless."""

SECRET_ARGUMENTS: dict[str, Container[int]] = {
    # Functions, and the positions of the arguments that hold a key or a password.
    **dict.fromkeys(words("password old_password crypt pwdencrypt encryptbypassphrase decryptbypassphrase"), (0,)),
    **dict.fromkeys(words("aes_encrypt aes_decrypt try_aes_decrypt des_encrypt des_decrypt hmac"), (1,)),
    **dict.fromkeys(words("pgp_sym_encrypt pgp_sym_decrypt pgp_sym_encrypt_bytea pgp_sym_decrypt_bytea"), (1,)),
    **dict.fromkeys(words("encrypt_raw decrypt_raw try_decrypt_raw encrypt_iv decrypt_iv add_parquet_key"), (1,)),
    **dict.fromkeys(words("pgp_pub_decrypt pgp_pub_decrypt_bytea aes_encrypt_mysql aes_decrypt_mysql"), (1, 2)),
    **dict.fromkeys(words("encrypt decrypt try_decrypt trydecrypt"), (1, 2)),
    **dict.fromkeys(words("login basicauth httpbasicauth httpdigestauth httpntlmauth account_add"), (1,)),
    **dict.fromkeys(words("create_aws_credentials fernet"), (0, 1, 2)),
    **dict.fromkeys(words("create_credential update_credential"), range(2, 9)),
    **dict.fromkeys(words("access_id access_key"), (0,)),
    "clientsecretcredential": (2,),
    "table_import_from_s3": (6, 7, 8),
    # ClickHouse's table functions and engines.
    **dict.fromkeys(words("mysql postgresql mongodb materializedpostgresql materializedmysql redis"), (4,)),
    **dict.fromkeys(words("remote remotesecure"), (3, 4)),
    "ytsaurus": (2,),
    "arrowflight": (3,),
    "externaldistributed": (5,),
}
OBJECT_STORES = words("s3 gcs oss cosn iceberg deltalake hudi paimon datalakecatalog azureblobstorage azurequeue")
"""ClickHouse's ``s3(url, key, secret, token, format, ...)``, in which all but the URL is optional."""

_NAMES = (*_ALWAYS, *_AS_OPTION, *_WHOLE_NAMES_AS_OPTION, *_HADOOP_PREFIXES)
_STEMS = words("passw secret token credential identified pragma attach sig= openrowset")
_OTHERS = [name for name in _NAMES if not any(stem in name for stem in _STEMS)]
_HINTS = (*_STEMS, *(name for name in _OTHERS if "key" not in name))
_KEY_HINTS = [name for name in _OTHERS if "key" in name]
_CALLS = (*SECRET_ARGUMENTS, *OBJECT_STORES, *words("cluster s3queue azure headers encryption= encryption"))
_CALL_HINTS = [f"{name.replace('_', '')}(" for name in _CALLS]
_SEPARATORS = dict.fromkeys(map(ord, "_-. \t\r\n@"))


def _squash(text: str) -> str:
    return text.lower().translate(_SEPARATORS)


@lru_cache(maxsize=1024)
def secrecy(name: str) -> Secrecy:
    squashed = _squash(name).rstrip("0123456789") if not name.endswith("64") else _squash(name)
    if re.match(_FLAG, name):
        return Secrecy.NONE
    if squashed.endswith(_ALWAYS) or any(prefix in squashed for prefix in _HADOOP_PREFIXES):
        return Secrecy.ALWAYS
    if squashed.endswith(_AS_OPTION) or squashed in _WHOLE_NAMES_AS_OPTION:
        return Secrecy.AS_OPTION
    if re.search(rf"(?<![a-z]){_SHORT_WORD}$", name.lower()):
        return Secrecy.AS_OPTION
    is_qualified = any(word in squashed for word in _ANYWHERE_AS_OPTION) and not re.search(r"\s|[Ss]ecret[as]", name)
    return Secrecy.AS_OPTION if is_qualified and not is_harmless(name) else Secrecy.NONE


def is_harmless(name: str) -> bool:
    """Whether a setting of this name says where or how to connect, as ``s3_region`` and ``password_file`` do."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return any("".join(parts[-count:]).lower() in _HARMLESS for count in (1, 2, 3))


def could_be_secret(value: str) -> bool:
    """False for an empty value, a switch or a placeholder."""
    return not re.fullmatch(_NO_SECRET, value)


def is_value(text: str) -> bool:
    """False for a placeholder, a regular expression or a piece of a program."""
    return could_be_secret(text) and not (len(text) < 80 and re.fullmatch(_CODE, text))


def may_name_a_secret(text: str) -> bool:
    """A quick test that spares most text a closer look."""
    lower = text.lower()
    holds = lower.translate(_SEPARATORS).__contains__
    return bool(
        any(map(holds, _HINTS))
        or (holds("key") and any(map(holds, _KEY_HINTS)))
        or (holds("(") and any(map(holds, _CALL_HINTS)))
        or (any(map(holds, _SHORT_WORDS)) and re.search(rf"(?<![a-z]){_SHORT_WORD}[^a-z\n]", lower))
        or ((holds("create") or holds("alter") or holds("spadd")) and re.search(SETS_UP_CREDENTIALS, lower))
    )
