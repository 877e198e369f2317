"""Classes of functions. sqlglot gives a type to those that it knows; the others are known by name."""

import re
from functools import lru_cache

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Memo
from airflow_ol_ext.sql._core.values import AGGREGATED, Step
from airflow_ol_ext.sql._quirks import words

NodeType = type[exp.Expr]


def node_types(names: str) -> frozenset[NodeType]:
    """sqlglot's classes of these names. A release that lacks one cannot put it in a tree."""
    return frozenset(getattr(exp, name) for name in names.split() if hasattr(exp, name))


CALLED_BY_NAME = node_types("Anonymous AnonymousAggFunc CombinedAggFunc ParameterizedAgg CombinedParameterizedAgg")

_HASH_TYPES = node_types(
    "MD5 MD5Digest MD5NumberLower64 MD5NumberUpper64 SHA SHA1Digest SHA2 SHA2Digest StandardHash FarmFingerprint "
    "CityHash64"
)
_COUNT_TYPES = node_types("Count CountIf ApproxDistinct RegrCount Hll HashAgg Minhash")
_REDUCING_TYPES = node_types("""
    Avg BitwiseAndAgg BitwiseOrAgg BitwiseXorAgg BoolxorAgg Corr CovarPop CovarSamp CumeDist DenseRank Grouping
    GroupingId Kurtosis LogicalAnd LogicalOr PercentRank Rank RegrAvgx RegrAvgy RegrIntercept RegrR2 RegrSlope RegrSxx
    RegrSxy RegrSyy Skewness Stddev StddevPop StddevSamp Sum Variance VariancePop
""")
_NOT_AGGREGATES = node_types("Lag Lead FirstValue LastValue NthValue Ntile RegrValx RegrValy")

# These are compiled on first use: most SQL never needs them.
_HASH_NAMES = r"""(?x)
    (HALF|FUNC_)?(MD[245]|SHA\d*(_\d+)?)(_\w+)? | CRC(32|64)\w* | (BINARY_)?CHECKSUM | DIGEST | CRYPT | HMAC\w*
    | (ORA_|FNV_|STANDARD_)?HASH(BYTES|ROW|TEXT|TEXTEXTENDED|_MD5|_SHA\d+|8|4)? | FARM_?FINGERPRINT(64)?
    | (XX|MURMUR|CITY|SIP|FARM|METRO|JAVA|HIVE|INT|WY|URL)_?3?_?(32_)?HASH\w* | XXH3 | MURMUR3\w* | SPOOKY_HASH\w*
    | BLAKE3 | KECCAK256 | RIPEMD160 | FNV1A?_\d+
    | MASK(_\w+)? | AI_MASK
"""
_COUNT_NAMES = r"""(?x)
    ( COUNT(_BIG|_?DISTINCT)? | APPROX\w*_DISTINCT | UNIQ(EXACT|COMBINED|COMBINED64|HLL12|THETA|UPTO)? | NDV
    | CHECKSUM_AGG | HASH_AGG ) (_?IF)? (STATE|MERGE)?
"""
_REDUCING_NAMES = r"""(?x)
    ( (TRY_|KAHAN_|F|WEIGHTED_)?(SUM|AVG) | AVE(RAGE)? | (GEO|GEOMETRIC_)?MEAN | TOTAL | PRODUCT | ENTROPY | SEM | CORR
    | (STD|STDD?EV|VAR|VARIANCE|COVAR|SKEW|SKEWNESS|KURTOSIS)(P|_?POP|_?SAMP)? | REGR_\w+
    | (BIT|BOOL|LOGICAL)_?(AND|OR|XOR)(_AGG)? | EVERY | SOME ) (IF|STATE|MERGE|ORNULL)*
"""
USES_NO_TABLE = r"""(?x) _?pg_\w+ | ts_(debug|parse|token_type) | \w*to_ts(query|vector) | aclexplode
    | each | s(key|val)s | hstore\w* | st_(dump\w*|subdivide|(hexagon|square)grid)
    | (en|de)?crypt | digest | hmac | gen_salt | pgp_\w+ | (word_)?similarity | show_trgm | unaccent"""
"""Functions of PostgreSQL and its common extensions, which a dump does not define."""
_AGGREGATE_NAMES = words("""
    ANY ANY_VALUE APPROX_MEDIAN APPROX_MOST_FREQUENT APPROX_PERCENTILE APPROX_QUANTILE APPROX_SET ARBITRARY ARGMAX
    ARGMIN ARG_MAX ARG_MAX_NULL ARG_MIN ARG_MIN_NULL AVE AVERAGE BIT_AND BIT_OR BIT_XOR BOOL_AND BOOL_OR COLLECT
    COLLECT_LIST COLLECT_SET ENTROPY EVERY FAVG FSUM GEOMEAN GEOMETRIC_MEAN GROUP_CONCAT HISTOGRAM HISTOGRAM_NUMERIC
    HLL_ACCUMULATE HLL_COMBINE HLL_CREATE_SKETCH JSONB_GROUP_ARRAY JSONB_GROUP_OBJECT JSON_GROUP_ARRAY
    JSON_GROUP_OBJECT KAHAN_SUM KURTOSIS KURTOSIS_POP LIST LOGICAL_AND LOGICAL_OR MAD MAP_UNION MAP_UNION_SUM MAXIMUM
    MAX_BY MEAN MEDIAN MINIMUM MIN_BY MODE NUMERIC_HISTOGRAM PERCENTILE PERCENTILE_APPROX PRODUCT QUANTILE
    QUANTILE_CONT QUANTILE_DISC RESERVOIR_QUANTILE SEM SKEW SKEWNESS SOME STATS_MODE STD STDDEV_POP STDDEV_SAMP STDEV
    STDEVP ST_COLLECT ST_EXTENT TOTAL TRY_AVG TRY_SUM VAR VARP VAR_POP VAR_SAMP WEIGHTED_AVG WM_CONCAT
    ANYHEAVY ANYLAST APPROX_TOP_COUNT GROUPARRAY GROUPUNIQARRAY STDDEVPOP STDDEVSAMP TOPK VARPOP VARSAMP
    ANYIF ARGMAXIF ARGMINIF AVGIF GROUPARRAYIF MAXIF MINIF SUMIF
    HLL_COUNT.INIT HLL_COUNT.MERGE HLL_COUNT.MERGE_PARTIAL
""")
_WINDOW_NAMES = words("LAGINFRAME LEADINFRAME CONDITIONAL_CHANGE_EVENT CONDITIONAL_TRUE_EVENT FILL")

KEEPS_FIELDS = node_types("""
    Alias AnyValue ArgMax ArgMin Array ArrayAgg ArrayConcat ArrayConcatAgg ArrayDistinct ArrayFirst ArrayLast
    ArrayReverse ArraySlice ArrayUniqueAgg Case Coalesce Distinct Explode ExplodeOuter Filter First FirstValue Flatten
    HavingMax If IgnoreNulls Lag Last LastValue Lead Limit Max Min NthValue Nvl2 Order Paren RespectNulls SortArray
    Window WithinGroup
""")
"""What returns its argument, an array of it, or an element of it: a struct that goes in comes out whole."""


def _step_of_type(node_type: NodeType) -> Step:
    """The step from an ordinary argument to the result."""
    if node_type in _HASH_TYPES:
        return Step.MASKED_TRANSFORMATION
    if node_type in _COUNT_TYPES:
        return Step.MASKED_AGGREGATION
    if node_type in _REDUCING_TYPES:
        return Step.REDUCTION
    if issubclass(node_type, exp.AggFunc) and node_type not in _NOT_AGGREGATES:
        return Step.AGGREGATION
    return Step.TRANSFORMATION


STEP_OF_TYPE = Memo(_step_of_type)


def step_of_call(call: exp.Expr) -> Step:
    """The same, for a function that sqlglot knows only by its name."""
    name = function_name(call)
    step = step_of_name(name)
    if step is Step.TRANSFORMATION and name not in _WINDOW_NAMES and _is_used_as_aggregate(call):
        return _step_of_aggregate(name)
    return step


def _step_of_aggregate(name: str) -> Step:
    return Step.REDUCTION if re.fullmatch(_REDUCING_NAMES, name) else Step.AGGREGATION


def function_name(call: exp.Expr) -> str:
    """In upper case, with the package of BigQuery's ``HLL_COUNT.MERGE``."""
    if type(call) not in CALLED_BY_NAME:
        return call.sql_name() if isinstance(call, exp.Func) else call.key.upper()
    name = call.name.upper()
    if isinstance(call.parent, exp.Dot) and (dotted := f"{call.parent.this.name.upper()}.{name}") in _AGGREGATE_NAMES:
        return dotted
    return name


def is_aggregate(node: exp.Expr) -> bool:
    step = step_of_call(node) if type(node) in CALLED_BY_NAME else STEP_OF_TYPE[type(node)]
    return step in AGGREGATED


@lru_cache(maxsize=1024)
def step_of_name(name: str) -> Step:
    if re.fullmatch(_COUNT_NAMES, name):
        return Step.MASKED_AGGREGATION
    if name in _AGGREGATE_NAMES or name.endswith("AGG"):
        return _step_of_aggregate(name)
    if re.fullmatch(_HASH_NAMES, name):
        return Step.MASKED_TRANSFORMATION
    return STEP_OF_TYPE[exp.FUNCTION_BY_NAME.get(name, exp.Anonymous)]


def _is_used_as_aggregate(call: exp.Expr) -> bool:
    """Only an aggregate takes OVER, FILTER, WITHIN GROUP, DISTINCT or ORDER BY, whoever defined it."""
    if call.meta.get("is_aggregate"):
        return True
    if isinstance(call, exp.AggFunc) or any(isinstance(arg, exp.Distinct | exp.Order) for arg in call.expressions):
        return True
    user = call.parent if isinstance(call.parent, exp.Dot) else call
    return user.arg_key == "this" and isinstance(user.parent, exp.Window | exp.Filter | exp.WithinGroup)
