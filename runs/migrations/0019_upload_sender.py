from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0018_plain_names'),
    ]

    operations = [
        migrations.AddField(
            model_name='upload',
            name='sent_by',
            field=models.CharField(default='A maintainer', max_length=150),
        ),
    ]
