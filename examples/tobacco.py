"""A plug-in: it reads tobacco retail licences, and checks their numbers."""

from kanhe import plugins

BAD_NUMBER = plugins.Rule(
    "tobacco_number_invalid", "high", "The number is not 12 digits.", "许可证号不是 12 位数字。"
)
READ = plugins.labelled_form(
    "烟草专卖零售许可证",
    text={"licence_number": "许可证号", "name": "企业名称"},
    dates={"valid_until": "有效期至"},
)
NEEDS = (("licence_number",), ("name",), ("valid_until",))
KIND = plugins.Kind("tobacco_licence", READ, plugins.check_term, NEEDS, names_business=True)


def check_number(document, context):
    number = document.certain("licence_number") if document.kind == KIND.name else None
    if number and not (len(number.value) == 12 and number.value.isdigit()):
        yield BAD_NUMBER(number.box)


PLUGIN = plugins.Plugin([KIND], [check_number], [BAD_NUMBER], {KIND.name: "烟草专卖零售许可证"})
