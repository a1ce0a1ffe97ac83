import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('drives', '0003_former_slugs'),
        ('history', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='edit',
            name='former_drive',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='drives.drive'),
        ),
    ]
