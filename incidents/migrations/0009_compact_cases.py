from typing import Any

from django.db import migrations

from causalops.models.fields import CompressedJSONField


def compress(apps: Any, schema_editor: Any) -> None:
    analyses = apps.get_model("incidents", "Analysis").objects
    for pk in list(analyses.values_list("pk", flat=True)):
        case = analyses.values_list("plain_case", flat=True).get(pk=pk)
        analyses.filter(pk=pk).update(case=case, plain_case={})
    # PostgreSQL alters no table that has checks outstanding.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("incidents", "0008_recurring_faults")]

    operations = [
        migrations.RenameField("analysis", "case", "plain_case"),
        migrations.AddField("analysis", "case", CompressedJSONField(null=True)),
        migrations.RunPython(compress),
        migrations.RemoveField("analysis", "plain_case"),
        migrations.AlterField("analysis", "case", CompressedJSONField()),
    ]
