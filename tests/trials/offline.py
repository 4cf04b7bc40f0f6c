"""unshare -rn python tests/trials/offline.py COMMAND ...

Runs a command in a network of its own, whose only way out ends here, and counts the packets that take it. Nothing can
reach a real network. Two packets of its own, to addresses kept for examples, show first that the count works.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress

TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
assert [name for _, name in socket.if_nameindex()] == ["lo"], "run it under unshare -rn"
way_out = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
fcntl.ioctl(way_out, TUNSETIFF, struct.pack("16sH", b"out", TUN_WITHOUT_HEADER))
steps = """link set lo up
link set out addrgenmode none up
address add 192.0.2.1/24 dev out
address add 2001:db8::1/64 dev out nodad
route add default dev out
route add ::/0 dev out"""
subprocess.run(["ip", "-batch", "-"], input=steps, text=True, check=True)


def packets():
    """Without the kernel's own IPv6 housekeeping, which goes to multicast addresses."""
    time.sleep(1)
    found = []
    with suppress(BlockingIOError):
        while packet := os.read(way_out, 2000):
            if packet[0] >> 4 == 4 or packet[24] != 0xFF or packet[6] in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
                found.append(packet)
    return len(found)


for family, address in ((socket.AF_INET, "192.0.2.2"), (socket.AF_INET6, "2001:db8::2")):
    socket.socket(family, socket.SOCK_DGRAM).sendto(b"", (address, 9))
assert packets() == 2
subprocess.run(sys.argv[1:], check=True)
print("Packets beyond loopback:", packets())
