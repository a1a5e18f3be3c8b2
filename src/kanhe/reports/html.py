"""The reports' HTML. Every value is escaped, and a page loads nothing."""

import jinja2


def render_page(template: str, **values: object) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("kanhe.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template(template).render(values).encode()
