import pytest


@pytest.fixture
def browser(client, admin_user):
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    return client
