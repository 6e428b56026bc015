"""The shell of the local pages: routing, forms, the guard and the look. Products add the pages."""

from ghostpaw_core.web.forms.posted import PostedFields
from ghostpaw_core.web.site import GroupPages, Site, Visit

__all__ = ["GroupPages", "PostedFields", "Site", "Visit"]
