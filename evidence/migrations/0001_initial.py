import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
            ],
        ),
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
    ]
