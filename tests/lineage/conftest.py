from tests.support.shop import configure, shop  # noqa: F401
