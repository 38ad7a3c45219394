import os
import warnings

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "causalops.settings")
# Static files are served from the installed packages, so there is no collected folder to find.
warnings.filterwarnings("ignore", "No directory at")
application = get_wsgi_application()
