"""An account whose first link came from a lead has an unproven address, unless it uses sign-on."""

from typing import Any

from django.db import migrations


def mark_unproven(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    links = apps.get_model("accounts", "Link").objects.using(database).exclude(email="")
    first_maker = dict(links.order_by("-pk").values_list("email", "made_by"))
    users = apps.get_model("accounts", "User").objects.using(database)
    for email in (email for email, lead in first_maker.items() if lead):
        users.filter(email=email, subject="", is_founder=False).update(address_is_proven=False)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_proven_addresses")]
    operations = [migrations.RunPython(mark_unproven)]
