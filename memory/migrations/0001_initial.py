import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('causalops', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('public_id', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('subject', models.CharField(max_length=64)),
                ('kind', models.CharField(choices=[('episodic', 'Episodic'), ('semantic', 'Semantic'), ('procedural', 'Procedural')], max_length=12)),
                ('form', models.CharField(choices=[('case', 'Case'), ('rule', 'Rule'), ('note', 'Note'), ('lesson', 'Lesson')], max_length=12)),
                ('incident_key', models.CharField(blank=True, max_length=200)),
                ('service', models.TextField(blank=True)),
                ('text', models.TextField()),
                ('data', models.JSONField(default=dict)),
                ('document', models.TextField(blank=True)),
                ('fingerprint', models.IntegerField(db_index=True, null=True)),
                ('importance', models.FloatField(default=0.5)),
                ('reviewed', models.BooleanField(default=True)),
                ('held', models.BooleanField(default=False)),
                ('withdrawn', models.BooleanField(default=False)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('supersedes', 'Supersedes'), ('derived_from', 'Derived From'), ('similar_to', 'Similar To'), ('contradicts', 'Contradicts')], max_length=20)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('origin', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='links_out', to='memory.memory')),
                ('target', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='links_in', to='memory.memory')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('locator', models.TextField()),
                ('name', models.TextField()),
                ('channel', models.CharField(choices=[('responder', 'Responder'), ('history', 'History'), ('postmortem', 'Postmortem'), ('note', 'Note'), ('agent', 'Agent'), ('derived', 'Derived')], max_length=20)),
                ('trust', models.FloatField(default=1.0)),
                ('added_by', models.TextField()),
                ('added_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('retracted_revision', models.PositiveBigIntegerField(null=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Postmortem',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('locator', models.TextField()),
                ('name', models.TextField()),
                ('text', models.TextField()),
                ('text_digest', models.CharField(db_index=True, max_length=64)),
                ('status', models.CharField(choices=[('draft', 'Draft'), ('unreviewed', 'Unreviewed'), ('reviewed', 'Reviewed'), ('discarded', 'Discarded')], default='draft', max_length=12)),
                ('reading', models.JSONField()),
                ('record', models.JSONField()),
                ('read_as', models.JSONField(default=list)),
                ('doubt', models.FloatField()),
                ('notes', models.JSONField(default=list)),
                ('second_reading', models.JSONField(null=True)),
                ('own_key', models.CharField(blank=True, max_length=200)),
                ('attached_to', models.CharField(blank=True, max_length=200)),
                ('added_by', models.TextField()),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reviewed_by', models.TextField(blank=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memory.source')),
            ],
        ),
        migrations.CreateModel(
            name='TermEmbedding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('term', models.TextField()),
                ('model', models.TextField()),
                ('vector', models.BinaryField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Use',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(max_length=64)),
                ('day', models.DateField()),
                ('at', models.DateTimeField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Write',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('revision', models.PositiveBigIntegerField(null=True)),
                ('trust', models.FloatField()),
                ('actor', models.TextField()),
                ('operation', models.CharField(max_length=30)),
                ('reason', models.TextField(blank=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('latency_ms', models.FloatField(default=0)),
                ('content_digest', models.CharField(blank=True, max_length=64)),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='writes', to='memory.source')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
        ),
        migrations.AddField(
            model_name='memory',
            name='write',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memories', to='memory.write'),
        ),
        migrations.CreateModel(
            name='Mark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('reinforced', 'Reinforced'), ('archived', 'Archived'), ('restored', 'Restored'), ('reconciled', 'Reconciled')], max_length=12)),
                ('link', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='marks', to='memory.link')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='marks', to='memory.memory')),
                ('write', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='marks', to='memory.write')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='link',
            name='write',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='links', to='memory.write'),
        ),
        migrations.CreateModel(
            name='Hold',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('ground', models.CharField(choices=[('proposed', 'Proposed'), ('overturns', 'Overturns'), ('supersedes', 'Supersedes')], max_length=12)),
                ('reason', models.TextField()),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('promoted', 'Promoted'), ('rejected', 'Rejected')], default='waiting', max_length=12)),
                ('settled_by', models.TextField(blank=True)),
                ('settled_at', models.DateTimeField(null=True)),
                ('promoted_revision', models.PositiveBigIntegerField(null=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('write', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='hold', to='memory.write')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Bank',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('revision', models.PositiveBigIntegerField(default=0)),
                ('address', models.TextField(blank=True)),
                ('leased_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('problem', models.TextField(blank=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace',), name='one_bank_per_workspace')],
            },
        ),
        migrations.CreateModel(
            name='ChangedTopic',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('topic', models.CharField(max_length=64)),
                ('urgent', models.BooleanField(default=False)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace', 'topic'), name='one_change_per_topic')],
            },
        ),
        migrations.CreateModel(
            name='FirstRecall',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('incident_key', models.CharField(max_length=200)),
                ('revision', models.PositiveBigIntegerField()),
                ('hits', models.JSONField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'indexes': [models.Index(fields=['workspace', '-revision'], name='memory_firs_workspa_804317_idx')],
                'constraints': [models.UniqueConstraint(fields=('workspace', 'incident_key'), name='one_first_recall')],
            },
        ),
        migrations.CreateModel(
            name='FittedModel',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('revision', models.PositiveBigIntegerField()),
                ('engine_version', models.CharField(max_length=40)),
                ('fitted_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('data', models.JSONField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'indexes': [models.Index(fields=['workspace', 'revision'], name='memory_fitt_workspa_01f954_idx')],
            },
        ),
        migrations.CreateModel(
            name='Episode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64)),
                ('topic', models.CharField(db_index=True, max_length=64)),
                ('happened_at', models.FloatField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memory.memory')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('name', 'workspace'), name='one_topic_per_episode')],
            },
        ),
        migrations.CreateModel(
            name='Embedding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.TextField()),
                ('passages', models.PositiveIntegerField()),
                ('vectors', models.BinaryField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='embeddings', to='memory.memory')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('memory', 'model'), name='one_embedding_per_model')],
            },
        ),
        migrations.CreateModel(
            name='BankDocument',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('document_id', models.CharField(max_length=300)),
                ('subject', models.CharField(db_index=True, max_length=64)),
                ('digest', models.CharField(max_length=64)),
                ('revision', models.PositiveBigIntegerField()),
                ('due_at', models.DateTimeField(null=True)),
                ('tries', models.PositiveIntegerField(default=0)),
                ('was_sent', models.BooleanField(default=False)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
                ('memory', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='memory.memory')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('due_at__isnull', False)), fields=['workspace', 'tries', 'revision', 'id'], name='bank_backlog')],
                'constraints': [models.UniqueConstraint(fields=('workspace', 'document_id'), name='one_document_per_id')],
            },
        ),
        migrations.CreateModel(
            name='Progress',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('job', models.CharField(max_length=30)),
                ('revision', models.PositiveBigIntegerField(default=0)),
                ('goal', models.PositiveBigIntegerField(default=0)),
                ('memory_id', models.PositiveBigIntegerField(default=0)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace', 'job'), name='one_progress_per_job')],
            },
        ),
        migrations.CreateModel(
            name='Read',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.TextField()),
                ('operation', models.CharField(max_length=30)),
                ('about', models.CharField(blank=True, max_length=64)),
                ('revision', models.PositiveBigIntegerField()),
                ('results', models.PositiveIntegerField()),
                ('latency_ms', models.FloatField()),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'indexes': [models.Index(fields=['workspace', 'at'], name='memory_read_workspa_d5f204_idx'), models.Index(fields=['about'], name='memory_read_about_eb211f_idx')],
            },
        ),
        migrations.CreateModel(
            name='SecondReading',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text_digest', models.CharField(max_length=64)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('failed', 'Failed')], default='pending', max_length=10)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('tries', models.PositiveIntegerField(default=0)),
                ('problem', models.TextField(blank=True)),
                ('calls', models.JSONField(default=list)),
                ('attempts', models.JSONField(default=list)),
                ('postmortem', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memory.postmortem')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='causalops.workspace')),
            ],
            options={
                'indexes': [models.Index(fields=['workspace', 'status', 'due_at'], name='memory_seco_workspa_c678a2_idx')],
            },
        ),
        migrations.AddIndex(
            model_name='source',
            index=models.Index(fields=['locator'], name='memory_sour_locator_9f16ee_idx'),
        ),
        migrations.AddConstraint(
            model_name='source',
            constraint=models.UniqueConstraint(condition=models.Q(('retracted_revision', None)), fields=('workspace', 'locator'), name='one_open_source_per_locator'),
        ),
        migrations.AddConstraint(
            model_name='postmortem',
            constraint=models.UniqueConstraint(fields=('workspace', 'locator'), name='one_postmortem_per_locator'),
        ),
        migrations.AddConstraint(
            model_name='use',
            constraint=models.UniqueConstraint(fields=('subject', 'workspace', 'day'), name='one_use_a_day'),
        ),
        migrations.AddIndex(
            model_name='write',
            index=models.Index(fields=['workspace', 'at'], name='memory_writ_workspa_e483a7_idx'),
        ),
        migrations.AddConstraint(
            model_name='write',
            constraint=models.UniqueConstraint(fields=('workspace', 'revision'), name='one_write_per_revision'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['subject'], name='memory_memo_subject_b70418_idx'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['incident_key'], name='memory_memo_inciden_5f9a50_idx'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['workspace', 'form'], name='memory_memo_workspa_8c3579_idx'),
        ),
    ]
