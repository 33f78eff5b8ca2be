import datetime

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Allowance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.TextField()),
                ("hour", models.DateTimeField(db_index=True)),
                ("left", models.BooleanField()),
                ("admitted", models.IntegerField(default=0)),
                ("refused", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("tenant", models.TextField(blank=True)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField(db_index=True)),
                ("data", models.BinaryField()),
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("sealed_at", models.DateTimeField()),
                ("has_text", models.BooleanField(default=True)),
                ("visited_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FieldMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("text", models.TextField()),
                ("source", models.CharField(max_length=32)),
                ("saved_by", models.CharField(max_length=140)),
                ("saved_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="FoldedBatch",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("folded_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="FoldedRevision",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="FoldLock",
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
            name="Stream",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("fleet", models.TextField()),
                ("runner", models.TextField()),
                ("boot", models.TextField(blank=True)),
                ("lowest", models.BigIntegerField(blank=True, null=True)),
                ("highest", models.BigIntegerField(blank=True, null=True)),
                ("numbered", models.BigIntegerField(default=0)),
                ("missing", models.BigIntegerField(default=0)),
                ("gap_at", models.DateTimeField(blank=True, null=True)),
                ("skewed_since", models.DateTimeField(blank=True, null=True)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField(db_index=True)),
                ("skew_seconds", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "seal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="ingest.seal",
                    ),
                ),
                ("plan", models.TextField()),
                ("stamp", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=16, unique=True)),
                ("kind", models.CharField(blank=True, max_length=48)),
                ("name", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("exposed", "Exposed"),
                            ("rotating", "Rotating"),
                            ("rotated", "Rotated"),
                            ("false_positive", "False positive"),
                            ("unseen", "Never seen"),
                        ],
                        db_index=True,
                        default="unseen",
                        max_length=16,
                    ),
                ),
                ("state_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("state_by", models.CharField(blank=True, max_length=140)),
                ("state_note", models.TextField(blank=True)),
                ("state_tenants", models.JSONField(blank=True, null=True)),
                ("reopened", models.BooleanField(default=False)),
                ("urgent", models.BooleanField(default=False)),
                ("changed", models.BooleanField(default=False)),
                ("newsworthy", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("changed", True)),
                        fields=["id"],
                        name="credential_changed",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.TextField(blank=True)),
                ("domain", models.CharField(db_index=True, max_length=253)),
                ("first_seen_at", models.DateTimeField(db_index=True)),
                ("last_seen_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "domain"), name="one_destination")
                ],
            },
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("alert_id", models.BigIntegerField(db_index=True)),
                (
                    "credential",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="ingest.credential",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sender",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.TextField()),
                ("sender", models.TextField()),
                ("runner", models.TextField()),
                ("tenant", models.TextField()),
                ("source", models.TextField()),
                ("first_seen", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("pause", models.DurationField(default=datetime.timedelta)),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                ("events", models.BigIntegerField(default=0)),
                ("dropped", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("sender", "runner", "tenant", "fleet"), name="one_row_per_sender"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.TextField(blank=True)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField(db_index=True)),
                ("data", models.BinaryField()),
                ("day", models.IntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tenant", "day", "created_at"], name="unsealed_by_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.TextField(blank=True)),
                ("events", models.BigIntegerField(default=0)),
                ("first_seen_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField()),
                ("left", models.BooleanField(default=False)),
                ("destinations", models.JSONField(default=list)),
                ("locators", models.JSONField(default=list)),
                ("sessions", models.JSONField(default=list)),
                ("runners", models.JSONField(default=list)),
                (
                    "credential",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="ingest.credential",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("credential", "tenant"), name="one_sighting_per_tenant"
                    )
                ],
            },
        ),
    ]
