import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import fleet.grants.models
import fleet.toggles.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("trust", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExceptionRecord",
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
                            ("toggle_lifted", "A toggle was lifted"),
                            ("rollback", "A rollback reopened something"),
                            ("deploy_alone", "A deploy was made under break-glass"),
                            ("break_glass", "Break-glass was used"),
                            ("auto_containment", "A toggle was set automatically"),
                            ("detector_disabled", "A detector was switched off"),
                            ("retention_shortened", "Retention was shortened"),
                        ],
                        max_length=32,
                    ),
                ),
                ("subject", models.TextField()),
                ("summary", models.TextField()),
                ("tenant", models.CharField(blank=True, max_length=256)),
                ("actor", models.CharField(max_length=140)),
                ("involved", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reviewable_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("ratified", "Ratified"),
                            ("objected", "Objected"),
                            ("reverted", "Reverted"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reviewed_by", models.CharField(blank=True, max_length=140)),
                ("reviewed_at", models.DateTimeField(blank=True, null=True)),
                ("note", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Fleet",
            fields=[
                ("name", models.CharField(max_length=128, primary_key=True, serialize=False)),
                (
                    "mode",
                    models.CharField(
                        choices=[("observe", "Observe"), ("enforce", "Enforce")],
                        default="observe",
                        max_length=16,
                    ),
                ),
                ("revision", models.BigIntegerField(default=0)),
                ("hash", models.CharField(max_length=64)),
                ("signed", models.TextField()),
                ("pushed_revision", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="IssuingLock",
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
            name="OpaHold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField()),
                ("revision", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Deploy",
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
                            ("deploy", "Deploy"),
                            ("promote", "Promotion"),
                            ("mode", "Change of mode"),
                            ("rollback", "Rollback"),
                            ("undo", "Undo"),
                            ("redo", "Rollback undone"),
                            ("take_back", "Widening taken back"),
                            ("prompt", "Prompt rollback"),
                            ("adopted", "Adopted from a runner"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting for approval"),
                            ("applied", "Deployed"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                            ("void", "Void"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("observe", "Observe"), ("enforce", "Enforce")], max_length=16
                    ),
                ),
                (
                    "base_mode",
                    models.CharField(
                        choices=[("observe", "Observe"), ("enforce", "Enforce")], max_length=16
                    ),
                ),
                ("summary", models.TextField()),
                ("changes", models.JSONField(default=list)),
                ("widening", models.BooleanField()),
                ("replay_record", models.JSONField(blank=True, null=True)),
                ("reason", models.TextField()),
                ("alert_id", models.BigIntegerField(blank=True, db_index=True, null=True)),
                ("requested_by", models.CharField(max_length=140)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("applied_at", models.DateTimeField(blank=True, null=True)),
                ("revision", models.BigIntegerField(default=0)),
                ("closed_by", models.CharField(blank=True, max_length=140)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("close_reason", models.TextField(blank=True)),
                (
                    "reverted_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reverts",
                        to="fleet.deploy",
                    ),
                ),
                (
                    "exception",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deploy",
                        to="fleet.exceptionrecord",
                    ),
                ),
                (
                    "fleet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deploys",
                        to="fleet.fleet",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("approver", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField()),
                ("links", models.JSONField(default=list)),
                ("content_hash", models.CharField(blank=True, max_length=64)),
                ("base_hash", models.CharField(blank=True, max_length=64)),
                (
                    "deploy",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="approval",
                        to="fleet.deploy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(
                        default=fleet.grants.models.new_grant_uid, max_length=64, unique=True
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("sandbox", "Widen one user's or session's sandbox"),
                            ("deploy", "Deploy without an approver"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField()),
                ("minutes", models.PositiveIntegerField()),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("tenant", models.CharField(blank=True, max_length=256)),
                ("user", models.CharField(blank=True, max_length=256)),
                ("session", models.CharField(blank=True, max_length=256)),
                ("tools", models.JSONField(default=list)),
                ("hosts", models.JSONField(default=list)),
                ("alert_id", models.BigIntegerField(blank=True, null=True)),
                ("requested_by", models.CharField(max_length=140)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("emergency", models.BooleanField(default=False)),
                ("approved_by", models.CharField(blank=True, max_length=140)),
                ("approval_reason", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_by", models.CharField(blank=True, max_length=140)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                ("revoke_reason", models.TextField(blank=True)),
                ("revisions", models.JSONField(default=dict)),
                ("swept", models.BooleanField(default=False)),
                ("processes", models.JSONField(default=list)),
                (
                    "exception",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="grant",
                        to="fleet.exceptionrecord",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="deploy",
            name="grant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deploys",
                to="fleet.grant",
            ),
        ),
        migrations.CreateModel(
            name="KnownState",
            fields=[
                ("hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("revision", models.BigIntegerField()),
                ("adopted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "fleet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="fleet.fleet"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Retirement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.CharField(max_length=128)),
                ("runner", models.TextField()),
                ("retired_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("fleet", "runner"), name="one_retirement")
                ],
            },
        ),
        migrations.CreateModel(
            name="Runner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("tenants", models.JSONField(blank=True, null=True)),
                ("ephemeral", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "fleet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="fleet.fleet"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("instance", models.CharField(max_length=64)),
                ("enforces", models.JSONField(default=list)),
                ("bundle_parts", models.JSONField(default=list)),
                ("is_opa", models.BooleanField(default=False)),
                ("control", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("renewed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("confirmed_revision", models.BigIntegerField(default=0)),
                ("failed_revision", models.BigIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("reported_at", models.DateTimeField(blank=True, null=True)),
                (
                    "token",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="trust.token"
                    ),
                ),
                (
                    "runner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="fleet.runner",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Toggle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(
                        default=fleet.toggles.models.new_uid, max_length=64, unique=True
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("disable_tool", "Disable a tool"),
                            ("restrict_tool", "Restrict a tool to fewer roles"),
                            ("throttle_calls", "Throttle calls"),
                            ("throttle_bytes", "Throttle bytes sent"),
                            ("block_destination", "Block a destination"),
                            ("cut_egress", "Cut all egress"),
                            ("invalidate_sessions", "Invalidate sessions"),
                            ("quarantine_runner", "Quarantine a runner"),
                            ("stop_everything", "Stop everything"),
                            ("rotate_credential", "Rotate a credential"),
                        ],
                        max_length=32,
                    ),
                ),
                ("target", models.TextField(blank=True)),
                ("roles", models.JSONField(blank=True, default=list)),
                ("limit", models.BigIntegerField(blank=True, null=True)),
                ("session", models.TextField(blank=True)),
                ("user", models.TextField(blank=True)),
                ("reason", models.TextField()),
                ("fleet", models.CharField(blank=True, max_length=128)),
                ("tenant", models.TextField(blank=True)),
                ("runner", models.CharField(blank=True, max_length=128)),
                ("digest", models.CharField(editable=False, max_length=64)),
                ("alert_id", models.BigIntegerField(blank=True, db_index=True, null=True)),
                ("created_by", models.CharField(max_length=140)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_before", models.DateTimeField(blank=True, null=True)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("lifted_by", models.CharField(blank=True, max_length=140)),
                ("lifted_at", models.DateTimeField(blank=True, null=True)),
                ("lift_reason", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("lifted_at", None)),
                        fields=("digest",),
                        name="one_toggle_in_force",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rotation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("body", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("revoked", "Revoked"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        blank=True, db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "toggle",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rotation",
                        to="fleet.toggle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lift", models.BooleanField()),
                ("fleet", models.CharField(max_length=128)),
                ("runner", models.CharField(max_length=128)),
                ("instance", models.CharField(blank=True, max_length=64)),
                ("cut", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "toggle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="receipts",
                        to="fleet.toggle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Placement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("set_revision", models.BigIntegerField()),
                ("lift_revision", models.BigIntegerField(blank=True, null=True)),
                (
                    "fleet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="placements",
                        to="fleet.fleet",
                    ),
                ),
                (
                    "toggle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="placements",
                        to="fleet.toggle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Breach",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fleet", models.CharField(max_length=128)),
                ("runner", models.CharField(max_length=128)),
                ("calls", models.BigIntegerField(default=0)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "toggle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="breaches",
                        to="fleet.toggle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("number", models.PositiveIntegerField()),
                ("hash", models.CharField(db_index=True, max_length=64)),
                ("source", models.TextField()),
                ("signed", models.TextField()),
                ("summary", models.TextField()),
                ("changelog", models.TextField()),
                ("author", models.CharField(max_length=140)),
                ("pushed_by", models.CharField(max_length=140)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("ticket", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "number"), name="one_version")
                ],
            },
        ),
        migrations.AddField(
            model_name="fleet",
            name="version",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="fleets",
                to="fleet.version",
            ),
        ),
        migrations.AddField(
            model_name="deploy",
            name="base_version",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="fleet.version",
            ),
        ),
        migrations.AddField(
            model_name="deploy",
            name="version",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deploys",
                to="fleet.version",
            ),
        ),
        migrations.AddConstraint(
            model_name="runner",
            constraint=models.UniqueConstraint(fields=("fleet", "name"), name="one_runner"),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(fields=("runner", "instance"), name="one_lease"),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(
                fields=("toggle", "lift", "fleet", "runner", "instance"), name="one_receipt"
            ),
        ),
        migrations.AddConstraint(
            model_name="placement",
            constraint=models.UniqueConstraint(fields=("toggle", "fleet"), name="one_placement"),
        ),
        migrations.AddConstraint(
            model_name="breach",
            constraint=models.UniqueConstraint(
                fields=("toggle", "fleet", "runner"), name="one_breach"
            ),
        ),
    ]
