"""The offer not to keep a password or a card number."""

import pytest


def test_a_password_is_erased_on_a_yes(companion, ask, holding):
    (offer,) = ask("my wifi password is hunter2plum", "drop_secret()").receipts
    assert offer.status == "needs consent"
    assert companion.say("Yes").text.startswith("Erased")
    companion.close()
    assert holding("hunter2plum") == []


def test_it_is_kept_on_a_no(companion, ask):
    ask("my wifi password is hunter2plum", "drop_secret()")
    companion.say("No")
    assert "hunter2plum" in companion.recall("wifi password", k=1)[0].text


@pytest.mark.parametrize(
    ("digits", "offered"),
    [
        ("4111 1111 1111 1111", True),
        ("4111-1111-1111-1111", True),
        ("4111 1111 1111 1112", False),
        ("07700 900123", False),
    ],
)
def test_a_card_number_is_known_by_its_check_digit(companion, digits, offered):
    assert [one.tool for one in companion.say(f"here it is {digits}").receipts] == ["drop_secret"] * offered
