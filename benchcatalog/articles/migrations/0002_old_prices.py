from datetime import timedelta
from typing import Any

from django.db import migrations, models


def mark_old_prices(apps: Any, schema_editor: Any) -> None:
    """By the newest price that the site had when each article was written."""
    Price = apps.get_model("drives", "Price")
    for article in apps.get_model("publication", "Article").objects.all():
        written_on = (article.published_at or article.updated_at).date()
        for simulated in (False, True):
            entries = article.entries.filter(simulated=simulated, priced_on__isnull=False)
            known = Price.objects.filter(drive__simulated=simulated, date__lte=written_on)
            dates = [
                *entries.values_list("priced_on", flat=True),
                *known.order_by("-date").values_list("date", flat=True)[:1],
            ]
            if dates:
                old = entries.filter(priced_on__lt=max(dates) - timedelta(days=180))
                old.update(price_is_old=True)


class Migration(migrations.Migration):
    dependencies = [("publication", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="articleentry",
            name="price_is_old",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(mark_old_prices, migrations.RunPython.noop),
    ]
