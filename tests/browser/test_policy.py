import pytest

from companion import InputError
from companion.browser.policy import Policy, RefusedError, server_of

PUBLIC = "93.184.216.34"


def policy(allowed, *answers):
    return Policy(allowed, resolve=lambda _: answers)


def test_nothing_is_allowed_by_default_and_no_name_is_looked_up():
    looked_up = []
    with pytest.raises(RefusedError):
        Policy(resolve=looked_up.append).addresses(("example.org", 443))
    assert not looked_up


@pytest.mark.parametrize(
    ("allowed", "url", "admitted"),
    [
        ("example.org", "https://EXAMPLE.org./a?b", True),
        ("example.org", "http://example.org", True),
        ("https://example.org", "http://example.org", False),
        ("example.org", "https://example.org:8443", False),
        ("example.org", "https://www.example.org", True),
        ("www.example.org", "https://example.org", True),
        ("example.org", "https://shop.example.org", False),
        ("www.org", "https://org", False),
        ("10.0.0.1", "https://www.10.0.0.1", False),
        ("example.org", "https://example.org.other.test", False),
        ("example.org", "https://example.org@other.test", False),
        ("bücher.example", "https://xn--bcher-kva.example", True),
        ("straße.test", "https://xn--strae-oqa.test", True),
        ("straße.test", "https://strasse.test", False),
        ("[::1]:8000", "http://[::1]:8000/", True),
    ],
)
def test_a_site_is_one_host_and_its_ports(allowed, url, admitted):
    assert policy([allowed]).admits(server_of(url)) is admitted


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "192.168.0.9", "172.16.0.1", "169.254.7.7", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1%eth0", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
    ],
)
def test_an_allowed_name_cannot_lead_to_a_private_address(address):
    with pytest.raises(RefusedError, match="private address"):
        policy(["example.org"], address).addresses(("example.org", 443))
    assert policy(["example.org"], address, PUBLIC).addresses(("example.org", 443)) == [PUBLIC]


def test_a_private_address_is_reached_once_it_is_allowed_itself():
    assert policy(["nas.test", "192.168.0.9"], "192.168.0.9").addresses(("nas.test", 80)) == ["192.168.0.9"]
    with pytest.raises(RefusedError):
        policy(["nas.test", "192.168.0.9:81"], "192.168.0.9").addresses(("nas.test", 80))


@pytest.mark.parametrize("site", ["", "*.example.org", "two words", "file:///tmp", "example.org:port", "a..b"])
def test_what_is_not_a_site_cannot_be_allowed(site):
    with pytest.raises(InputError):
        Policy([site])


def test_a_name_that_a_vpn_answers_with_a_stand_in_is_reached():
    assert policy(["example.org"], "198.18.0.7").addresses(("example.org", 443)) == ["198.18.0.7"]
