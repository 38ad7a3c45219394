from django.apps import AppConfig
from django.db.models.signals import post_migrate

from causalops.query_plans import describe_indexes_to_sqlite


class CausalOpsConfig(AppConfig):
    name = "causalops"

    def ready(self) -> None:
        post_migrate.connect(describe_indexes_to_sqlite, sender=self)
