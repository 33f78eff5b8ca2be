import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128, unique=True)),
                ("kind", models.CharField(max_length=32)),
                ("host", models.TextField()),
                ("options", models.JSONField(default=dict)),
                ("encrypted_config", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("topics", models.JSONField(default=list)),
                ("severities", models.JSONField(default=list)),
                ("signals", models.JSONField(default=list)),
                ("tenants", models.JSONField(default=list)),
                ("after_minutes", models.PositiveIntegerField(default=0)),
                ("last_delivered_at", models.DateTimeField(blank=True, null=True)),
                ("last_error", models.TextField(blank=True)),
                ("failing_since", models.DateTimeField(blank=True, null=True)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
                ("gone", models.BooleanField(default=False)),
                ("claimed_until", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Containment",
            fields=[
                ("signal", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("per_hour", models.PositiveIntegerField()),
                ("enabled_by", models.CharField(max_length=140)),
                ("enabled_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="JoiningLock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Preview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("detector", models.CharField(max_length=140)),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("limits", models.JSONField(default=dict)),
                ("rule", models.JSONField(blank=True, null=True)),
                ("requested_by", models.CharField(max_length=140)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("claimed_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("progress", models.FloatField(default=0)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("sentence", models.TextField(blank=True)),
                ("pages", models.PositiveIntegerField(default=0)),
                ("tickets", models.PositiveIntegerField(default=0)),
                ("firings", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Remembered",
            fields=[
                ("digest", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("value", models.TextField()),
                ("until", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128, unique=True)),
                ("series", models.JSONField()),
                ("count", models.BigIntegerField()),
                (
                    "severity",
                    models.CharField(
                        choices=[("page", "Page"), ("ticket", "Ticket")], max_length=8
                    ),
                ),
                ("created_by", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Silence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("signal", models.CharField(max_length=32)),
                ("detector", models.CharField(blank=True, max_length=140)),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("tenant", models.TextField(blank=True)),
                ("owner", models.CharField(max_length=140)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(db_index=True)),
                ("ended_by", models.CharField(blank=True, max_length=140)),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("fleet", models.CharField(max_length=128, primary_key=True, serialize=False)),
                ("judged_at", models.DateTimeField(blank=True, null=True)),
                ("awake_since", models.DateTimeField(blank=True, null=True)),
                ("learnt_at", models.DateTimeField(blank=True, null=True)),
                ("changed_since", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(db_index=True)),
                ("signal", models.CharField(max_length=32)),
                ("detector", models.CharField(blank=True, max_length=140)),
                (
                    "severity",
                    models.CharField(
                        choices=[("page", "Page"), ("ticket", "Ticket")], max_length=8
                    ),
                ),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("tenant", models.TextField(blank=True)),
                ("title", models.TextField()),
                ("count", models.BigIntegerField()),
                ("series", models.JSONField(default=dict)),
                ("culprit", models.JSONField(default=dict)),
                ("figures", models.JSONField(default=dict)),
                ("cause", models.JSONField(blank=True, null=True)),
                ("late", models.BooleanField(default=False)),
                ("first_seen_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField(db_index=True)),
                ("recovered_at", models.DateTimeField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("acknowledged", "Acknowledged"),
                            ("resolved", "Resolved"),
                        ],
                        db_index=True,
                        default="open",
                        max_length=16,
                    ),
                ),
                ("suggested_toggle", models.JSONField(blank=True, null=True)),
                (
                    "opened_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("waiting_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("acknowledged_at", models.DateTimeField(blank=True, null=True)),
                ("owner", models.CharField(blank=True, max_length=140)),
                (
                    "escalation",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("true_incident", "It is a true incident"),
                            ("wider_impact", "It reaches further than it seemed"),
                            ("not_contained", "Containment did not work"),
                            ("needs_expert", "It needs someone else's knowledge"),
                        ],
                        max_length=16,
                    ),
                ),
                ("snoozed_until", models.DateTimeField(blank=True, null=True)),
                ("silenced", models.BooleanField(default=False)),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "resolution",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("true_incident", "True incident"),
                            ("false_positive", "False positive"),
                            ("expected", "Expected"),
                            ("duplicate", "Duplicate"),
                            ("recovered", "Recovered"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runbooks.alert",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fault",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.CharField(max_length=128)),
                ("detector", models.CharField(max_length=140)),
                ("error", models.CharField(max_length=100)),
                ("time", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("fleet", "detector"), name="one_fault")
                ],
            },
        ),
        migrations.CreateModel(
            name="FindingRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(db_index=True)),
                ("signal", models.CharField(max_length=32)),
                ("detector", models.CharField(blank=True, max_length=140)),
                (
                    "severity",
                    models.CharField(
                        choices=[("page", "Page"), ("ticket", "Ticket")], max_length=8
                    ),
                ),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("tenant", models.TextField(blank=True)),
                ("title", models.TextField()),
                ("count", models.BigIntegerField()),
                ("series", models.JSONField(default=dict)),
                ("culprit", models.JSONField(default=dict)),
                ("figures", models.JSONField(default=dict)),
                ("cause", models.JSONField(blank=True, null=True)),
                ("late", models.BooleanField(default=False)),
                ("first_seen_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField(db_index=True)),
                ("recovered_at", models.DateTimeField(blank=True, null=True)),
                ("open", models.BooleanField(default=True)),
                ("adds", models.BooleanField(default=False)),
                ("peak", models.BigIntegerField(default=0)),
                ("measure", models.CharField(default="events", max_length=16)),
                ("usual", models.FloatField(blank=True, null=True)),
                ("traits", models.JSONField(default=dict)),
                ("support", models.JSONField(default=list)),
                ("samples", models.JSONField(default=list)),
                ("assessed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="runbooks.alert",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="MetNeed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.CharField(max_length=128)),
                ("need", models.CharField(max_length=200)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("fleet", "need"), name="one_met_need")
                ],
            },
        ),
        migrations.CreateModel(
            name="MissedWindow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.CharField(max_length=128)),
                ("end", models.DateTimeField()),
                ("reopened_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("fleet", "end"), name="one_missed_window")
                ],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("thread", models.CharField(db_index=True, max_length=200)),
                ("body", models.TextField()),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("delivered_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "alert",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="runbooks.alert",
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="runbooks.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PendingFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("severity", models.CharField(max_length=8)),
                ("body", models.TextField()),
            ],
            options={
                "indexes": [models.Index(fields=["severity", "id"], name="urgent_findings")],
            },
        ),
        migrations.CreateModel(
            name="Setting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("detector", models.CharField(max_length=140)),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("enabled", models.BooleanField(default=True)),
                ("limits", models.JSONField(default=dict)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("detector", "fleet"), name="one_setting")
                ],
            },
        ),
        migrations.CreateModel(
            name="StepRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("runbook", models.CharField(max_length=64)),
                ("version", models.CharField(max_length=12)),
                ("step", models.TextField()),
                ("title", models.TextField()),
                ("text", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("done", "Done"), ("skipped", "Skipped")], max_length=8
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("toggle_id", models.BigIntegerField(blank=True, null=True)),
                ("actor", models.CharField(max_length=140)),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="runbooks.alert",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("thread", models.CharField(db_index=True, max_length=200)),
                ("body", models.TextField()),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "alert",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="runbooks.alert",
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="runbooks.channel"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TimelineEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=140)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("joined", "Joined"),
                            ("escalated", "Escalated"),
                            ("acknowledged", "Acknowledged"),
                            ("assigned", "Assigned"),
                            ("noted", "Noted"),
                            ("snoozed", "Snoozed"),
                            ("silenced", "Silenced"),
                            ("woke", "Woke"),
                            ("merged", "Merged"),
                            ("contained", "Contained"),
                            ("not_contained", "Not Contained"),
                            ("notified", "Notified"),
                            ("step_done", "Step Done"),
                            ("recovered", "Recovered"),
                            ("relapsed", "Relapsed"),
                            ("resolved", "Resolved"),
                        ],
                        max_length=16,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="timeline",
                        to="runbooks.alert",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "resolved"), _negated=True),
                fields=("key",),
                name="one_alert_per_incident",
            ),
        ),
        migrations.AddConstraint(
            model_name="findingrecord",
            constraint=models.UniqueConstraint(
                condition=models.Q(("open", True)), fields=("key",), name="one_open_finding"
            ),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(fields=("channel", "thread"), name="told_once"),
        ),
    ]
