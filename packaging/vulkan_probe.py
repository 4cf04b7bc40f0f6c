"""Exits with 0 if Vulkan has a graphics card of its own to offer. It needs only the driver, which may crash it."""

import ctypes
import sys

_INSTANCE_CREATE_INFO, _DISCRETE_GPU = 1, 2
_PLACE_OF_THE_TYPE = 4
"""In VkPhysicalDeviceProperties, after four other 32-bit numbers."""


def device_types() -> list[int]:
    vulkan = ctypes.CDLL("vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1")
    instance, count, devices = ctypes.c_void_p(), ctypes.c_uint32(16), (ctypes.c_void_p * 16)()
    if vulkan.vkCreateInstance((ctypes.c_uint64 * 8)(_INSTANCE_CREATE_INFO), None, ctypes.byref(instance)):
        return []
    if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) < 0:
        return []
    types = []
    for device in devices[: count.value]:
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties := (ctypes.c_uint32 * 512)())
        types.append(properties[_PLACE_OF_THE_TYPE])
    return types


if __name__ == "__main__":
    sys.exit(_DISCRETE_GPU not in device_types())
