import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('causalops', '0001_initial'),
        ('memory', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('identity', models.CharField(max_length=64)),
                ('sender', models.CharField(max_length=20)),
                ('service', models.TextField()),
                ('service_key', models.CharField(max_length=200)),
                ('environment', models.TextField(blank=True)),
                ('version', models.TextField(blank=True)),
                ('description', models.TextField(blank=True)),
                ('conditions', models.JSONField(default=list)),
                ('state', models.TextField(blank=True)),
                ('url', models.TextField(blank=True)),
                ('at', models.DateTimeField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sender', models.CharField(max_length=20)),
                ('sent_by', models.TextField()),
                ('status', models.CharField(choices=[('accepted', 'Accepted'), ('duplicate', 'Duplicate'), ('ignored', 'Ignored'), ('refused', 'Refused')], max_length=10)),
                ('detail', models.TextField()),
                ('problems', models.JSONField(default=list)),
                ('incident_keys', models.JSONField(default=list)),
                ('repeat_key', models.CharField(blank=True, db_index=True, max_length=64)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Incident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=200)),
                ('status', models.CharField(choices=[('open', 'Open'), ('resolved', 'Resolved'), ('dismissed', 'Dismissed')], default='open', max_length=12)),
                ('details', models.JSONField()),
                ('title', models.TextField()),
                ('service', models.TextField(blank=True)),
                ('environment', models.TextField(blank=True)),
                ('started_at', models.DateTimeField()),
                ('resolved_at', models.DateTimeField(null=True)),
                ('merged_into', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='incidents.incident')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('write', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memory.write')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', models.CharField(max_length=30)),
                ('actor', models.TextField(blank=True)),
                ('text', models.TextField()),
                ('data', models.JSONField(default=dict)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='events', to='incidents.incident')),
            ],
            options={
                'ordering': ['at', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('details', models.JSONField()),
                ('recorded_by', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('position', models.PositiveIntegerField()),
                ('outcome_at', models.DateTimeField(null=True)),
                ('observed', models.JSONField(default=dict)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attempts', to='incidents.incident')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='AttachedChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('change', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='incidents.change')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attached_changes', to='incidents.incident')),
            ],
        ),
        migrations.CreateModel(
            name='Analysis',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('mode', models.CharField(choices=[('on', 'On'), ('structured', 'Structured'), ('off', 'Off')], max_length=12)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('requested_by', models.TextField()),
                ('memory_revision', models.PositiveBigIntegerField()),
                ('engine_version', models.CharField(max_length=40)),
                ('case', models.JSONField()),
                ('context', models.JSONField()),
                ('advice', models.JSONField()),
                ('report', models.JSONField(default=dict)),
                ('fitted_model', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='memory.fittedmodel')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='analyses', to='incidents.incident')),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('identity', models.CharField(max_length=64)),
                ('is_latest', models.BooleanField(default=True)),
                ('sender', models.CharField(max_length=20)),
                ('name', models.CharField(max_length=200)),
                ('service', models.TextField(blank=True)),
                ('service_key', models.CharField(blank=True, max_length=200)),
                ('environment', models.TextField(blank=True)),
                ('summary', models.TextField(blank=True)),
                ('description', models.TextField(blank=True)),
                ('symptoms', models.JSONField(default=list)),
                ('conditions', models.JSONField(default=list)),
                ('labels', models.JSONField(default=dict)),
                ('values', models.JSONField(default=dict)),
                ('url', models.TextField(blank=True)),
                ('starts_at', models.DateTimeField()),
                ('last_start_at', models.DateTimeField()),
                ('ends_at', models.DateTimeField(null=True)),
                ('heard_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('truncated_group', models.CharField(blank=True, max_length=64)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='incidents.incident')),
            ],
        ),
        migrations.CreateModel(
            name='Integration',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('sender', models.CharField(max_length=20)),
                ('name', models.TextField()),
                ('secret', models.TextField()),
                ('created_by', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('revoked_at', models.DateTimeField(null=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='LateRecall',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('arrived_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('latency_ms', models.PositiveIntegerField(null=True)),
                ('results', models.JSONField()),
                ('changes_advice', models.BooleanField()),
                ('analysis', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='incidents.analysis')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Narrative',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('failed', 'Failed'), ('off', 'Off')], default='pending', max_length=10)),
                ('requested', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('passages', models.JSONField(default=dict)),
                ('discarded', models.JSONField(default=list)),
                ('problem', models.TextField(blank=True)),
                ('model', models.TextField(blank=True)),
                ('prompt_hash', models.CharField(blank=True, db_index=True, max_length=64)),
                ('prompt_tokens', models.PositiveIntegerField(null=True)),
                ('completion_tokens', models.PositiveIntegerField(null=True)),
                ('latency_ms', models.PositiveIntegerField(null=True)),
                ('analysis', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='incidents.analysis')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Reading',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField()),
                ('metrics', models.JSONField()),
                ('attempt', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='reading', to='incidents.attempt')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='readings', to='incidents.incident')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'ordering': ['at', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Service',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=500)),
                ('depends_on', models.JSONField(default=list)),
                ('cost_per_minute', models.FloatField(null=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Action',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=60)),
                ('label', models.TextField(blank=True)),
                ('risk', models.CharField(blank=True, max_length=10)),
                ('reversibility', models.CharField(blank=True, max_length=10)),
                ('steps', models.JSONField(default=list)),
                ('runbook_url', models.TextField(blank=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace', 'name'), name='one_action_per_name')],
            },
        ),
        migrations.CreateModel(
            name='AlertSettings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('values', models.JSONField(default=dict)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace',), name='one_set_of_alert_settings')],
            },
        ),
        migrations.AddIndex(
            model_name='change',
            index=models.Index(fields=['workspace', 'service_key', '-at'], name='incidents_c_workspa_e98c5e_idx'),
        ),
        migrations.AddConstraint(
            model_name='change',
            constraint=models.UniqueConstraint(fields=('workspace', 'identity'), name='one_row_per_change'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['workspace', '-at'], name='incidents_d_workspa_372e20_idx'),
        ),
        migrations.AddIndex(
            model_name='incident',
            index=models.Index(fields=['workspace', '-started_at'], name='incidents_i_workspa_e1a7d1_idx'),
        ),
        migrations.AddIndex(
            model_name='incident',
            index=models.Index(fields=['workspace', 'status', '-started_at'], name='incidents_i_workspa_de03f8_idx'),
        ),
        migrations.AddIndex(
            model_name='incident',
            index=models.Index(fields=['workspace', 'resolved_at'], name='incidents_i_workspa_a10ee2_idx'),
        ),
        migrations.AddConstraint(
            model_name='incident',
            constraint=models.UniqueConstraint(fields=('workspace', 'key'), name='one_incident_per_key'),
        ),
        migrations.AddConstraint(
            model_name='attachedchange',
            constraint=models.UniqueConstraint(fields=('incident', 'change'), name='attached_once'),
        ),
        migrations.AddIndex(
            model_name='analysis',
            index=models.Index(fields=['incident', 'mode', '-created_at'], name='incidents_a_inciden_b14612_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['identity', 'is_latest'], name='incidents_a_identit_522faa_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['incident', 'service_key', 'name'], name='incidents_a_inciden_430a32_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['incident', 'ends_at'], name='incidents_a_inciden_943249_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['truncated_group'], name='incidents_a_truncat_17a45c_idx'),
        ),
        migrations.AddIndex(
            model_name='narrative',
            index=models.Index(fields=['workspace', 'status', '-created_at'], name='incidents_n_workspa_35afb2_idx'),
        ),
        migrations.AddConstraint(
            model_name='service',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='one_service_per_name'),
        ),
    ]
