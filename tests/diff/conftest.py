from tests.pipeline.conftest import empty_site
from tests.web.conftest import apps, open_web, web

__all__ = ["apps", "empty_site", "open_web", "web"]
