from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="KnownKey",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("heard_at", models.DateTimeField()),
                ("listened_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                (
                    "role",
                    models.CharField(
                        choices=[("web", "Web"), ("worker", "Worker"), ("beat", "Beat")],
                        max_length=8,
                    ),
                ),
                ("heard_at", models.DateTimeField(help_text="By the database's clock.")),
                (
                    "clock_offset",
                    models.FloatField(help_text="Seconds by which it is ahead of the database."),
                ),
                ("last_detection", models.FloatField(default=0, help_text="In Unix seconds.")),
                (
                    "deliveries",
                    models.JSONField(
                        default=dict, help_text="Attempts since it started, by outcome."
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("name", "role"), name="one_node")],
            },
        ),
    ]
