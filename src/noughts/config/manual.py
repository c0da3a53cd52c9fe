"""The released name of `noughts.experiment.manual`."""

from noughts.experiment.manual import settings_page

print(settings_page(), end="")
