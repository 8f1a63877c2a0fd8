"""HTML and SVG from Jinja templates. Every value is escaped, unless it is itself rendered markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dtree.i18n import _, ngettext

_ENVIRONMENT = Environment(
    loader=PackageLoader("dtree", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(_=_, ngettext=ngettext, zip=zip)


def render(template: str, /, **values: object) -> Markup:
    """Render `template`, a path within the package, with `values`."""
    return Markup(_ENVIRONMENT.get_template(template).render(values))


def render_macro(template: str, macro: str, /, *arguments: object, **values: object) -> Markup:
    """Call `macro` of `template` with these positional and keyword arguments."""
    return Markup(getattr(_ENVIRONMENT.get_template(template).module, macro)(*arguments, **values))
