import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import evidence.packs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fleet", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ControlTerms",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("owner", models.TextField(blank=True)),
                ("gate", models.TextField(blank=True)),
                ("rollback", models.TextField(blank=True)),
                ("exception_path", models.TextField(blank=True)),
                ("evidence_days", models.PositiveSmallIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Dispatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
                ("size", models.BigIntegerField(default=0)),
                ("channels", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("tenant", models.TextField(blank=True)),
                ("start", models.DateTimeField(blank=True, null=True)),
                ("end", models.DateTimeField(blank=True, null=True)),
                ("placed_by", models.CharField(max_length=140)),
                ("placed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("released_by", models.CharField(blank=True, max_length=140)),
                ("released_at", models.DateTimeField(blank=True, null=True)),
                ("release_reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(default=evidence.packs.models.new_uid, max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("period", "Period"),
                            ("incident", "Incident"),
                            ("grant", "Grant"),
                            ("sample", "Sample"),
                        ],
                        max_length=16,
                    ),
                ),
                ("title", models.TextField()),
                ("tenant", models.TextField(blank=True, help_text="Empty for the whole install.")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "references",
                    models.JSONField(default=list, help_text="Such as `alert-7` or `deploy-12`."),
                ),
                ("events", models.BooleanField(default=False)),
                ("requested_by", models.CharField(max_length=140)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("ready", "Ready"),
                            ("written", "Written"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("stage", models.CharField(blank=True, max_length=64)),
                ("progress", models.FloatField(default=0, help_text="From 0 to 1.")),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.TextField(blank=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("size", models.BigIntegerField(default=0, help_text="In bytes.")),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("gaps", models.JSONField(default=dict, help_text="How many it states, by kind.")),
            ],
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "excerpts",
                    models.PositiveIntegerField(
                        default=30, help_text="`excerpt` and `attributes`."
                    ),
                ),
                ("events", models.PositiveIntegerField(default=90)),
                (
                    "rollups",
                    models.PositiveIntegerField(
                        default=400, help_text="The counts behind the charts."
                    ),
                ),
                (
                    "audit",
                    models.PositiveIntegerField(
                        default=400,
                        help_text="Audit entries, and the events that approvals and grants cite.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "weekday",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="When weeks begin; 0 is Monday."
                    ),
                ),
                ("zone", models.CharField(default="UTC", max_length=64)),
                (
                    "release_hours",
                    models.PositiveSmallIntegerField(
                        default=24, help_text="How long before and after a release are compared."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("weekly", "Weekly"),
                            ("release", "Release"),
                            ("on_demand", "On demand"),
                        ],
                        max_length=16,
                    ),
                ),
                ("title", models.TextField()),
                ("tenant", models.TextField(blank=True)),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("zone", models.CharField(max_length=64)),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("previous_start", models.DateTimeField()),
                ("previous_end", models.DateTimeField()),
                ("created_by", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("figures_json", models.TextField(blank=True)),
                ("gate_json", models.TextField(blank=True)),
                ("signed_by", models.CharField(blank=True, max_length=140)),
                ("signed_at", models.DateTimeField(blank=True, null=True)),
                ("frozen", models.TextField(blank=True)),
                (
                    "deploy",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="fleet.deploy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ActionItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tenant", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("owner", models.CharField(max_length=140)),
                ("due", models.DateField(blank=True, null=True)),
                ("created_by", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_by", models.CharField(blank=True, max_length=140)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="evidence.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="evidence.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PackPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "pack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="evidence.pack",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("pack", "attempt", "number"), name="one_pack_part"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "weekly")), fields=("start",), name="one_review_a_week"
            ),
        ),
    ]
