"""ID cards and passports, from pixels to findings."""

import datetime

import pytest
from PIL import Image

from kanhe.documents.reading import mrz
from tests import forms
from tests.forms import ID_NUMBER, fields_of, finding_codes, id_number, read

ENDS_IN_X = next(
    number for n in range(1, 99, 2) if (number := id_number(f"44999919880316{n:03}"))[-1] == "X"
)


def test_both_sides_on_one_page():
    page = Image.new("RGB", (1240, 1754), "white")
    page.paste(forms.card_front().image, (220, 250))
    page.paste(forms.card_back().image, (220, 950))
    documents = {document.kind: document for document in read(page)}
    assert {kind: fields_of(each) for kind, each in documents.items()} == {
        "id_card_front": {
            "id_number": ID_NUMBER,
            "name": "李明华",
            "sex": "male",
            "birth_date": "1988-03-16",
            "address": "示例市虚构路1号",
        },
        "id_card_back": {
            "authority": "示例市公安局",
            "valid_from": "2020-03-16",
            "valid_until": "2040-03-16",
        },
    }
    assert finding_codes(*documents.values()) == set()


@pytest.mark.parametrize(
    ("printed", "changes"),
    [
        *((ENDS_IN_X[:-1] + letter, {}) for letter in "xX×"),
        ("449999880316123", {}),
        (id_number("11010319880316123"), {}),  # A district abolished in 2010.
        *((id_number(f"{region}000019880316123"), {}) for region in (81, 82, 83)),
        (id_number("91184019880316123"), {}),
        (id_number("44999919880229123"), {"出生": "1988年2月29日"}),
    ],
)
def test_honest_numbers(printed, changes):
    (document,) = read(forms.card_front(number=printed, **changes))
    assert fields_of(document)["id_number"] == printed.upper().replace("×", "X")
    assert finding_codes(document) == set()


def test_a_foreign_permanent_resident_s_card():
    number = id_number("91184019880316123")
    form = forms.sheet_of((900, 620), "", {}, 0)
    form.write(150, 40, "中华人民共和国外国人永久居留身份证", 32)
    rows = {
        "姓名/Name": "EXAMPLE, JOHN",
        "性别/Sex": "男/M",
        "出生日期/Date of Birth": "1988.03.16",
    }
    for row, (label, value) in enumerate((rows | {"证件号码/ID No.": number}).items()):
        form.write(60, 120 + 115 * row, label, 24)
        form.write(60, 158 + 115 * row, value, 30)
    (document,) = read(form)
    assert fields_of(document) == {
        "id_number": number,
        "name": "EXAMPLE,JOHN",
        "sex": "male",
        "birth_date": "1988-03-16",
    }
    assert finding_codes(document) == set()


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({"number": ID_NUMBER[:15] + "7" + ID_NUMBER[16:]}, "id_number_invalid"),
        ({"number": id_number("44999919880231123")}, "id_number_invalid"),
        ({"number": id_number("29999919880316123")}, "id_region_unknown"),
        ({"出生": "1989年3月16日"}, "birth_date_mismatch"),
        ({"性别": "女"}, "sex_mismatch"),
    ],
)
def test_findings_on_the_front(changes, finding):
    assert finding_codes(*read(forms.card_front(**changes))) == {finding}


@pytest.mark.parametrize(
    ("born", "back", "findings"),
    [
        ("19700316", {"term": "2020.03.16-长期"}, set()),
        ("19990316", {"term": "2020.02.29-2030.02.28"}, set()),
        ("19990316", {"term": "2020.02.29-2030.03.01"}, set()),
        ("19880316", {"term": "2020.03.16-长期"}, {"id_term_age_mismatch"}),
        ("19880316", {"term": "2020.03.16-2037.03.16"}, {"id_term_invalid"}),
        ("19880316", {"term": "2010.03.16-2020.03.16"}, {"expired"}),
        ("19880316", {"term": "2022.03.16-2027.03.16", "title": "港澳居民居住证"}, set()),
    ],
)
def test_the_term_against_the_age(born, back, findings):
    front = forms.card_front(number=id_number(f"449999{born}123"), 出生=f"{born[:4]}年3月16日")
    assert finding_codes(*read(front), *read(forms.card_back(**back))) == findings


# The specimens of ICAO Doc 9303.
TD3 = (
    "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
    "L898902C36UTO7408122F1204159ZE184226B<<<<<10",
)
TD2 = ("I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "D231458907UTO7408122F1204159<<<<<<<6")
TD1 = (
    "I<UTOD231458907<<<<<<<<<<<<<<<",
    "7408122F1204159UTO<<<<<<<<<<<6",
    "ERIKSSON<<ANNA<MARIA<<<<<<<<<<",
)
BEFORE_EXPIRY = datetime.date(2010, 1, 1)


def check_digit(text):
    values = (0 if each == "<" else int(each, 36) for each in text)
    return str(sum(value * (7, 3, 1)[n % 3] for n, value in enumerate(values)) % 10)


@pytest.mark.parametrize("lines", [TD1, TD2, TD3])
def test_zones_of_all_three_sizes(lines):
    (document,) = read(forms.travel_document(*lines))
    fields = fields_of(document)
    assert (document.kind, fields["mrz"]) == ("passport", "\n".join(lines))
    assert (fields["surname"], fields["given_names"]) == ("ERIKSSON", "ANNA MARIA")
    assert (fields["birth_date"], fields["valid_until"]) == ("1974-08-12", "2012-04-15")
    assert finding_codes(document, as_of=BEFORE_EXPIRY) == set()
    assert finding_codes(document) == {"expired"}


def test_a_changed_date_fails_its_check_digit():
    (document,) = read(forms.travel_document(TD3[0], TD3[1].replace("F12", "F42")))
    assert finding_codes(document) == {"mrz_check_failed"}


def test_a_letter_o_in_a_number_and_a_zone_with_no_expiry():
    first, second = "I<UTOK52O81736", "7408122F<<<<<<0UTO<<<<<<<<<<<"
    first = (first + check_digit(first[5:])).ljust(30, "<")
    second += check_digit(first[5:] + second[:7] + second[8:15] + second[18:])
    (document,) = read(forms.travel_document(first, second, TD1[2]))
    read_as = [fields_of(document)[name] for name in ("document_number", "valid_until")]
    assert (read_as, finding_codes(document)) == (["K52O81736", "indefinite"], set())


def test_a_long_number_whose_check_digit_counts_the_filler():
    first = f"IDBEL000765432<118{check_digit('000765432<118')}".ljust(30, "<")
    assert "document_number" not in mrz.failed_checks("\n".join([first, *TD1[1:]]))


def test_a_country_code_padded_with_fillers():
    (document,) = read(forms.travel_document(*(line.replace("UTO", "D<<") for line in TD3)))
    assert (fields_of(document)["issuing_state"], fields_of(document)["nationality"]) == ("D", "D")


def test_fillers_misread_as_k_c_or_guillemets():
    (document,) = read(
        forms.travel_document("P<UTOERIKSSON<<ANNA<MARIA<<<<<K<<<C<<<<«<<<<", TD3[1])
    )
    assert fields_of(document)["name"] == "ERIKSSON ANNA MARIA"
    assert mrz.names("KECK<<NICK<C<<<<<K<") == ("KECK", "NICK C")


def test_the_century_of_a_year():
    expiry = mrz.expiry_date("310101")
    assert (expiry.year, mrz.expiry_date("980101").year) == (2031, 1998)
    assert [mrz.birth_date(f"{yy}0101", expiry).year for yy in ("05", "74", "45")] == [
        2005,
        1974,
        1945,
    ]
    assert mrz.birth_date("110101", datetime.date(2009, 1, 1)).year == 1911


def test_a_long_number_on_a_card():
    first = "I<UTOD23145890<7349<<<<<<<<<<<"
    assert "document_number" not in mrz.failed_checks("\n".join([first, *TD1[1:]]))
    assert "document_number" in mrz.failed_checks(
        "\n".join([first.replace("734", "735"), *TD1[1:]])
    )


def test_real_specimens(real_data):
    (front,) = read((real_data / "cn-specimens" / "idcard_01.jpg").read_bytes())
    assert (fields_of(front)["id_number"], fields_of(front)["name"]) == (
        "652901196611026716",
        "徐乐",
    )
    (passport,) = read((real_data / "passports" / "100_pass-uto.jpg").read_bytes())
    assert fields_of(passport)["mrz"] == "\n".join(TD3)
