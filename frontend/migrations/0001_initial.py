import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('causalops', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='StoredBacktest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('memory_revision', models.PositiveBigIntegerField()),
                ('finished_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('result', models.JSONField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace',), name='one_stored_backtest')],
            },
        ),
    ]
