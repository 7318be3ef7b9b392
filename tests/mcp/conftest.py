from tests.web.conftest import apps, open_web, web

__all__ = ["apps", "open_web", "web"]
