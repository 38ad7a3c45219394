from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from causalops.models.fields import CompressedJSONField


def compress(apps: Any, schema_editor: Any) -> None:
    recalls = apps.get_model("memory", "FirstRecall").objects
    for pk in list(recalls.values_list("pk", flat=True)):
        recalls.filter(pk=pk).update(hits=recalls.values_list("plain_hits", flat=True).get(pk=pk))
    # PostgreSQL alters no table that has checks outstanding.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("causalops", "0007_job_progress"), ("memory", "0004_llm_run")]

    operations = [
        migrations.RenameField("firstrecall", "hits", "plain_hits"),
        migrations.AddField("firstrecall", "hits", CompressedJSONField(null=True)),
        migrations.RunPython(compress),
        migrations.RemoveField("firstrecall", "plain_hits"),
        migrations.AlterField("firstrecall", "hits", CompressedJSONField()),
        migrations.AlterField(
            "use",
            "workspace",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="causalops.workspace",
            ),
        ),
    ]
