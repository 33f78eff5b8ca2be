import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("evidence", "0001_initial"),
        ("fleet", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="deploy",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="fleet.deploy",
            ),
        ),
        migrations.AddField(
            model_name="actionitem",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="items",
                to="evidence.review",
            ),
        ),
        migrations.AddField(
            model_name="reviewnote",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="notes",
                to="evidence.review",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "weekly")), fields=("start",), name="one_review_a_week"
            ),
        ),
    ]
