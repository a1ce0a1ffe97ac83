from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('checks', '0004_plain_names'),
    ]

    operations = [
        migrations.AddField(
            model_name='attempt',
            name='address_group',
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='check',
            name='address_group',
            field=models.PositiveSmallIntegerField(db_index=True, null=True),
        ),
    ]
